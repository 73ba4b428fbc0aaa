#include "compiler/codegen/c/unit.h"

#include "compiler/analysis/effects.h"
#include "compiler/analysis/regions.h"

namespace docc {
namespace {

// A result that takes this fraction of the last-level cache will not stay in it, as its operands
// need room too. So it gets non-temporal stores.
constexpr double kStreamedShare = 0.6;
// A row that ends inside a cache line gives that line stores of both kinds, which costs about as
// much as streaming saves on this many bytes.
constexpr int kLongRowBytes = 2048;

// The condition under which non-temporal stores pay.
Expr IsWorthStreaming(Type type, const std::vector<Expr>& shape, const Target& target) {
  const int item_bytes = ByteSize(type);
  Expr bytes = Number(Type::kF64, item_bytes);
  for (const Expr& extent : shape) bytes = Mul(bytes, Cast(Type::kF64, extent));
  const Expr large = Le(Real(kStreamedShare * target.caches.l3), bytes);
  if (shape.size() == 1) return large;
  const Expr row = shape.back();
  const Expr rest = Apply(Op::kMod, {row, Index(target.cpu.cache_line_bytes / item_bytes)});
  return And(large, Or(Le(Index(kLongRowBytes / item_bytes), row), Eq(rest, Index(0))));
}

}  // namespace

Unit::Unit(const Function& function, const CodegenOptions& options)
    : options(options),
      isa(isa::TableNamed(options.target.cpu.isa)),
      layouts(function),
      prelude(options.on_device) {
  Learn(function);
}

void Unit::Learn(const Function& function) {
  layouts.Learn(function);
  compensated.merge(AccurateSums(function.body));
  has_opaque_calls |=
      Contains(function.body, [](const Stmt& s) { return As<Call>(s) && As<Call>(s)->opaque; });
  if (options.probes.clocks || options.probes.captures) {
    for (const Stmt& region : Regions(function.body)) regions.emplace(region, regions.size());
  }
  for (const Buffer& array : function.streams) {
    const Expr pays = IsWorthStreaming(array->type, layouts.Of(array).shape, options.target);
    if (!IsFalse(pays)) streams[array] = pays;
  }
}

}  // namespace docc
