#include "compiler/codegen/unit.h"

#include "compiler/analysis/regions.h"

namespace docc {

// Of the last cache. With its operands, a result of this size does not stay there.
constexpr double kStreamedShare = 0.6;

Unit::Unit(const Function& function, const CodegenOptions& options)
    : options(options), layouts(function), prelude(options.on_device) {
  Walk(function.body, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (store && store->reduce == Op::kSum) compensated.insert(store->buffer);
    calls_host |= As<HostCall>(stmt) != nullptr;
  });
  if (options.probes.clocks || options.probes.captures) {
    const std::vector<Stmt> all = Regions(function.body);
    for (size_t k = 0; k < all.size(); ++k) regions.emplace(all[k], k);
  }
  for (const Buffer& array : function.streams) {
    Expr bytes = Number(Type::kF64, ByteSize(array->type));
    for (const Expr& extent : layouts.Of(array).shape) bytes = Mul(bytes, Cast(Type::kF64, extent));
    const Expr large = Le(Real(kStreamedShare * options.machine.caches.l3), bytes);
    if (!IsFalse(large)) streams[array] = large;
  }
}

}  // namespace docc
