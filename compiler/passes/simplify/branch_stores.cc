#include <algorithm>

#include "compiler/ir/walk.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {
namespace {

bool AreSameStore(const Stmt& first, const Stmt& second) {
  const Store *a = As<Store>(first), *b = As<Store>(second);
  return a && b && a->buffer == b->buffer && a->reduce == b->reduce &&
         Same(a->indices, b->indices) && Same(a->value, b->value);
}

}  // namespace

// if c { a[i] = x } else { a[i] = y }   =>   if c { t = x } else { t = y }; a[i] = t
// In vector code, that is a blend and one store in place of two masked stores.
void MergeBranchStores(Function& function, const Options&) {
  function.body = Rewrite(function.body, [](const Stmt& stmt) -> Block {
    const If* branch = As<If>(stmt);
    if (!branch || branch->then_body.empty() || branch->else_body.empty()) return {stmt};
    // Tracing leaves identical branches where a variable has two possible types with the same code.
    if (std::ranges::equal(branch->then_body, branch->else_body, AreSameStore))
      return branch->then_body;
    const Store *a = As<Store>(branch->then_body.back()), *b = As<Store>(branch->else_body.back());
    if (!a || !b || a->buffer != b->buffer || a->buffer->rank == 0 || a->reduce != b->reduce ||
        !Same(a->indices, b->indices)) {
      return {stmt};
    }
    const Buffer chosen = MakeBuffer(a->buffer->name, a->buffer->type, 0);
    const Stmt choice = MapBlocks(stmt, [&](Block arm) {
      arm.back() = MakeStmt(Store{chosen, {}, As<Store>(arm.back())->value}, arm.back()->location);
      return arm;
    });
    return {MakeStmt(Alloc{chosen}, stmt->location), choice,
            MakeStmt(Store{a->buffer, a->indices, Load(chosen), a->reduce}, stmt->location)};
  });
}

}  // namespace docc
