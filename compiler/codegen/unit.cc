#include "compiler/codegen/unit.h"

namespace docc {

Unit::Unit(const Function& function, const CodegenOptions& options)
    : options(options), layouts(function) {
  Walk(function.body, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (store && store->reduce == Op::kSum) compensated.insert(store->buffer);
    calls_host |= As<HostCall>(stmt) != nullptr;
  });
}

}  // namespace docc
