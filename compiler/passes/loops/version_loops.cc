#include "compiler/analysis/accesses.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// Within these limits, no subscript can wrap around between the two ends of the loop.
constexpr int64_t kMaxSlope = 1 << 10;
constexpr int64_t kMaxBound = int64_t{1} << 48;

// Collects the condition under which tests in a loop pass in all its iterations.
class Precondition {
 public:
  Precondition(const For& loop, const Facts& facts)
      : loop_(loop), facts_(facts), local_(Accesses::Of(loop.body).vars) {}

  const Expr& condition() const { return condition_; }

  // A comparison that is linear in the counter holds throughout if it holds at both ends.
  void Require(const Expr& test) {
    if (test->op == Op::kAnd) {
      for (const Expr& part : test->args) Require(part);
    }
    const bool ordering = test->op == Op::kLt || test->op == Op::kLe;
    if (!ordering || test->args[0]->type != Type::kIndex || test->reads_memory ||
        Uses(test, local_)) {
      return;
    }
    const Expr slope = Slope(Sub(test->args[1], test->args[0]), loop_.var);
    if (!slope || !Interval{-kMaxSlope, kMaxSlope}.Contains(slope->range) || !IsConst(slope))
      return;
    const Expr worst = AsInt(slope) > 0 ? loop_.begin : Sub(loop_.end, Index(1));
    const Expr passes = Substitute(test, {{loop_.var, worst}});
    const Facts known = facts_.With(condition_).With(Lt(loop_.begin, loop_.end));
    if (!Refute(known, {passes}) && !Prove(known, passes)) condition_ = And(condition_, passes);
  }

 private:
  const For& loop_;
  const Facts& facts_;
  VarSet local_;
  Expr condition_ = Bool(true);
};

// An operand that is broadcast only for some sizes has the subscript `j * select(c, 1, 0)`. This
// adds a copy of the loop for the case that c holds, in which the stride is 1 and vector loads
// apply.
Block VersionBroadcasts(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  if (HasLoop(loop.body) || loop.cpu().in_order) return {stmt};
  const VarSet local = Accesses::Of({stmt}).vars;
  std::set<Expr, ByStructure> steps;
  for (const Access& access : Accesses::Of(loop.body).list) {
    const Expr slope = access.indices.empty() ? nullptr : Slope(access.indices.back(), loop.var);
    const Expr pair = access.indices.size() > 1 && IsConst(access.indices.back())
                          ? Slope(access.indices.end()[-2], loop.var)
                          : nullptr;
    for (const Expr& step : {slope, pair}) {
      if (step && step->op == Op::kSelect && AsInt(step->args[1]) == 1 &&
          AsInt(step->args[2]) == 0 && !step->reads_memory && !Uses(step, local)) {
        steps.insert(step);
      }
    }
  }
  const std::optional<Block> copy = steps.empty() ? std::nullopt : Clone({stmt});
  if (!copy) return {stmt};
  Expr plain = Bool(true);
  for (const Expr& step : steps) plain = And(plain, step->args[0]);
  const Block body =
      RewriteExprs(loop.body, [&](const Expr& e) { return steps.contains(e) ? Index(1) : e; });
  if (Refute(facts, {plain})) return {stmt};
  return {MakeStmt(
      If{plain, {WithBody(stmt, body)}, {WithSchedule((*copy)[0], CpuSchedule{.fixed = true})}},
      stmt->location)};
}

Block Version(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  if (HasLoop(loop.body)) return {stmt};
  Precondition fast(loop, facts);
  Walk(loop.body, [&](const Stmt& inner) {
    if (const Check* check = As<Check>(inner)) fast.Require(check->condition);
    // A check whose exception is caught is a jump.
    const If* branch = As<If>(inner);
    if (branch && branch->else_body.empty() && !branch->then_body.empty() &&
        As<Exit>(branch->then_body.back())) {
      fast.Require(Not(branch->condition));
    }
    ForEachNode(inner, [&](const Expr& part) {
      // select(k < 0, k + n, k) counts a negative subscript from the end.
      if (part->op != Op::kSelect || part->type != Type::kIndex) return;
      if (Same(part->args[0], Lt(part->args[2], Index(0)))) fast.Require(Not(part->args[0]));
    });
  });
  const std::optional<Block> copy = IsTrue(fast.condition()) ? std::nullopt : Clone({stmt});
  if (!copy) return {stmt};
  const Expr bounded = And(Le(Index(-kMaxBound), loop.begin), Le(loop.end, Index(kMaxBound)));
  return {MakeStmt(If{And(fast.condition(), bounded), {stmt}, *copy}, stmt->location)};
}

}  // namespace

// The checks are still in both copies. SimplifyControl removes those that the If's condition
// implies.
void VersionLoops(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), Version);
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), VersionBroadcasts);
}

}  // namespace docc
