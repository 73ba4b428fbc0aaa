#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {
namespace {

// for i { check c; A }   =>   check (the loop is empty or c); for i { A }
// A check may move ahead of stores, as a failed call's partial results are unspecified. It may not
// move ahead of another check, an exit or an opaque call.
Block Hoist(const Stmt& stmt, const Facts&) {
  const For& loop = *As<For>(stmt);
  if (!HasLoop(loop.body)) return {stmt};
  VarSet varying = Accesses::Of({stmt}).vars;
  auto is_invariant = [&](const Expr& e) { return !e->reads_memory && !Uses(e, varying); };
  Block before, body;
  bool certain = true;
  for (const Stmt& inner : loop.body) {
    bool invariant = true;
    ForEachExpr(inner, [&](const Expr& e) { invariant = invariant && is_invariant(e); });
    if (const Let* let = As<Let>(inner); let && invariant && let->var->type != Type::kIndex) {
      varying.erase(let->var);
      before.push_back(inner);
    } else if (const Check* check = As<Check>(inner); check && invariant && certain) {
      const Expr passes = Or(Le(loop.end, loop.begin), check->condition);
      before.push_back(MakeStmt(Check{passes, check->site, check->details}, inner->location));
    } else {
      const Effects effects = Effects::Of(inner);
      certain &= !effects.checks && !effects.exits && !effects.opaque;
      body.push_back(inner);
    }
  }
  if (before.empty()) return {stmt};
  before.push_back(WithBody(stmt, std::move(body)));
  return before;
}

}  // namespace

void HoistChecks(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, {}, Hoist);
}

}  // namespace docc
