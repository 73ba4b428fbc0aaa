#include "compiler/codegen/c/unit.h"

#include "compiler/analysis/effects.h"
#include "compiler/analysis/regions.h"

namespace docc {

// A result that takes this fraction of the last-level cache will not stay in it, as its operands
// need room too. So it gets non-temporal stores.
constexpr double kStreamedShare = 0.6;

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
    Expr bytes = Number(Type::kF64, ByteSize(array->type));
    for (const Expr& extent : layouts.Of(array).shape) bytes = Mul(bytes, Cast(Type::kF64, extent));
    const Expr large = Le(Real(kStreamedShare * options.target.caches.l3), bytes);
    if (!IsFalse(large)) streams[array] = large;
  }
}

}  // namespace docc
