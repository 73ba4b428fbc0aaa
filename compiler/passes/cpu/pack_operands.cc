#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/lanes.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// for i { for j { .. p[j, 0] .. } }   =>   for j { x[j] = p[j, 0] }; for i { for j { .. x[j] .. } }
class Packer {
 public:
  Packer(const Stmt& outer, const Layouts& layouts, const Facts& facts)
      : outer_(outer),
        rows_(*As<For>(outer)),
        layouts_(layouts),
        inside_(facts.Inside(rows_)),
        effects_(Effects::Of(outer)),
        accesses_(Accesses::Of(rows_.body)),
        before_(outer->location) {}

  Block Run() {
    Block body;
    for (const Stmt& stmt : rows_.body) body.push_back(IsCandidate(stmt) ? Pack(stmt) : stmt);
    if (before_.block().empty()) return {outer_};
    before_.Add(Block{WithBody(outer_, std::move(body))});
    return {MakeStmt(If{Lt(rows_.begin, rows_.end), before_.block()}, outer_->location)};
  }

 private:
  // Whether the inner loop gathers, and could be vectorized. One of its bounds must be the same for
  // all rows. Then the longest row reads every column, and the copy reads nothing that the nest
  // would not.
  bool IsCandidate(const Stmt& stmt) const {
    const For* loop = As<For>(stmt);
    if (!loop || HasLoop(loop->body) || !HasModestBounds(*loop) ||
        Uses(loop->begin, accesses_.vars) || Uses(loop->end, accesses_.vars)) {
      return false;
    }
    const Expr begin = Slope(loop->begin, rows_.var), end = Slope(loop->end, rows_.var);
    return begin && end && (AsInt(begin) == 0 || AsInt(end) == 0) &&
           Lanes(*loop, layouts_).Gathers() && RunsInLockstep(stmt, 2, inside_);
  }

  bool Suits(const Access& a, const For& columns) const {
    VarSet others = accesses_.vars;
    others.erase(columns.var);
    others.insert(rows_.var);
    const Expr element = Load(a.buffer, a.indices);
    if (!Uses(element, columns.var) || Uses(element, others) || effects_.MayWrite(a.buffer) ||
        accesses_.own_memory.contains(a.buffer) || accesses_.views.contains(a.buffer) ||
        std::ranges::any_of(a.indices, &ExprNode::reads_memory)) {
      return false;
    }
    const Expr step = layouts_.Step(a.buffer, a.indices, columns.var);
    if (!step || std::abs(AsInt(step).value_or(0)) == 1) return false;
    return (!a.conditional && !effects_.checks && !effects_.exits) ||
           (!layouts_.MayLackMemory(a.buffer) &&
            Prove(inside_.Inside(columns), layouts_.InBounds(a.buffer, a.indices)));
  }

  Expr Extreme(const Expr& bound, Expr (*pick)(const Expr&, const Expr&)) const {
    return pick(Substitute(bound, {{rows_.var, rows_.begin}}),
                Substitute(bound, {{rows_.var, Sub(rows_.end, Index(1))}}));
  }

  Stmt Pack(const Stmt& stmt) {
    const For& columns = *As<For>(stmt);
    const Expr first = Extreme(columns.begin, Min), last = Extreme(columns.end, Max);
    std::map<Expr, Expr, ByStructure> packed;
    Block stores;
    for (const Access& a : Accesses::Of(columns.body).list) {
      const Expr element = Load(a.buffer, a.indices);
      if (packed.contains(element) || !Suits(a, columns)) continue;
      const Buffer dense = MakeBuffer(a.buffer->name, a.buffer->type, 1);
      before_.Add(Alloc{dense, {Max(Sub(last, first), Index(0))}});
      stores.push_back(
          MakeStmt(Store{dense, {Sub(Ref(columns.var), first)}, element}, stmt->location));
      packed[element] = Load(dense, {Sub(Ref(columns.var), first)});
    }
    if (stores.empty()) return stmt;
    before_.Loop("j", first, last, {}, [&](BlockWriter& in, const Expr& j) {
      in.Add(Substitute(stores, {{columns.var, j}}));
    });
    return RewriteExprs({stmt},
                        [&](const Expr& e) { return packed.contains(e) ? packed[e] : e; })[0];
  }

  const Stmt& outer_;
  const For& rows_;
  const Layouts& layouts_;
  const Facts inside_;
  const Effects effects_;
  const Accesses accesses_;
  BlockWriter before_;
};

// Whether some subscript uses the loop's counter. If none does, as in a time loop, the inner loops
// may run over arrays that are too large to copy.
bool PairsUp(const For& loop) {
  return std::ranges::any_of(Accesses::Of(loop.body).list,
                             [&](const Access& a) { return Uses(a.indices, loop.var); });
}

// Whether an inner loop writes one row in each iteration. Vectorizing the outer loop would then
// need scatters.
bool WritesRows(const For& loop) {
  return std::ranges::any_of(loop.body, [&](const Stmt& stmt) {
    const For* inner = As<For>(stmt);
    return inner && std::ranges::any_of(Accesses::Of(inner->body).list, [&](const Access& a) {
             return a.writes && Uses(a.indices, loop.var) && Uses(a.indices.back(), inner->var);
           });
  });
}

}  // namespace

void PackOperands(Function& function, const Options& options) {
  Layouts layouts(function);
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function), [&](const Stmt& stmt, const Facts& facts) -> Block {
        const For& loop = *As<For>(stmt);
        if (!HasLoop(loop.body) || loop.schedule != Schedule{} || !HasModestBounds(loop) ||
            !PairsUp(loop)) {
          return {stmt};
        }
        const Block packed = Packer(stmt, layouts, facts).Run();
        // If the outer loop can be vectorized instead, the strided loads are scalar and need no
        // copy.
        if (packed[0] == stmt ||
            (!WritesRows(loop) && Lanes(loop, layouts).VectorCost(2, options.target.cpu) &&
             RunsInLockstep(stmt, 2, facts))) {
          return {stmt};
        }
        options.Note("packed", stmt);
        layouts.Learn(packed);
        return packed;
      });
}

}  // namespace docc
