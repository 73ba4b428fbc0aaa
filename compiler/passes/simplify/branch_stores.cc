#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {
namespace {

bool AreSameStore(const Stmt& first, const Stmt& second) {
  const Store *a = As<Store>(first), *b = As<Store>(second);
  return a && b && a->buffer == b->buffer && a->reduce == b->reduce &&
         Same(a->indices, b->indices) && Same(a->value, b->value);
}

// Whether the arm only tests and computes an integer in a few instructions, none of which can trap.
bool IsShortArm(const Block& arm) {
  constexpr int kMaxCost = 12;
  auto may_trap = [](const Expr& e) {
    const bool divides = e->op == Op::kFloorDiv || e->op == Op::kMod;
    return (e->op == Op::kLoad && e->buffer->rank) ||
           (divides && AsInt(e->args[1]).value_or(0) <= 0);
  };
  const Store* store = As<Store>(arm.back());
  return store && !store->reduce && store->buffer->IsScalar() && IsInteger(store->buffer->type) &&
         Cost(arm) <= kMaxCost && !Contains(store->value, may_trap) &&
         std::all_of(arm.begin(), arm.end() - 1, [&](const Stmt& s) {
           return As<Check>(s) && As<Check>(s)->details.empty() &&
                  !Contains(As<Check>(s)->condition, may_trap);
         });
}

// if c { check ok; t = x } else { t = y }   =>   check ok or not c; t = select(c, x, y)
// Without the check, as for integers that wrap, the C compiler would choose a conditional move.
Block WithoutBranch(const Stmt& stmt) {
  const If& branch = *As<If>(stmt);
  const Var test = MakeVar("test", Type::kBool);
  Block result{MakeStmt(Let{test, branch.condition}, stmt->location)};
  for (const Block* arm : {&branch.then_body, &branch.else_body}) {
    const Expr is_skipped = arm == &branch.then_body ? Not(Ref(test)) : Ref(test);
    for (const Stmt& each : *arm) {
      if (const Check* check = As<Check>(each))
        result.push_back(
            MakeStmt(Check{Or(check->condition, is_skipped), check->site}, each->location));
    }
  }
  const Store &a = *As<Store>(branch.then_body.back()), &b = *As<Store>(branch.else_body.back());
  result.push_back(
      MakeStmt(Store{a.buffer, {}, Select(Ref(test), a.value, b.value)}, stmt->location));
  return result;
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
    if (IsShortArm(branch->then_body) && IsShortArm(branch->else_body) && a->buffer == b->buffer &&
        branch->then_body.size() + branch->else_body.size() > 2) {
      return WithoutBranch(stmt);
    }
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
