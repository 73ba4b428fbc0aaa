#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/settling.h"

namespace docc {
namespace {

// A loop with fewer iterations has too few to save.
constexpr int kMinSteps = 8;

bool MayBeLong(const For& loop, const Options& options) {
  return MaxLength(loop) >= options.BlockSize(kMinSteps);
}

int UnusedLabel(const Block& block) {
  int label = 0;
  Walk(block, [&](const Stmt& stmt) {
    if (const Scope* scope = As<Scope>(stmt)) label = std::max(label, scope->label + 1);
  });
  return label;
}

// Reads the elements that stay the same in front of the loop, where no lane has left yet. Nothing
// if some array could not stay in a register.
std::optional<Block> WithOperandsInFront(const Stmt& steps, const Layouts& layouts,
                                         const Facts& facts) {
  const Accesses accesses = Accesses::Of({steps});
  const Effects effects = Effects::Of(steps);
  const VarSet counters{As<For>(steps)->var};
  BlockWriter out(steps->location);
  std::map<Expr, Expr, ByStructure> operands;
  for (const Access& a : accesses.list) {
    const Expr element = Load(a.buffer, a.indices);
    if (a.buffer->IsScalar() && (!a.writes || accesses.own_memory.contains(a.buffer))) continue;
    if (a.buffer->rank == 1 && Uses(element, counters)) continue;
    if (a.buffer->IsScalar() || Uses(element, accesses.vars) || layouts.MayLackMemory(a.buffer) ||
        std::ranges::any_of(a.indices, &ExprNode::reads_memory) ||
        !Prove(facts, layouts.InBounds(a.buffer, a.indices))) {
      return std::nullopt;
    }
    if (!effects.MayWrite(a.buffer) && !operands.contains(element))
      operands[element] = out.Name(a.buffer->name, element);
  }
  out.Add(
      RewriteExprs({steps}, [&](const Expr& e) { return operands.contains(e) ? operands[e] : e; }));
  return out.block();
}

// for t { for i { A } }   =>   for i { for t { A } }, through all the loops inside.
std::optional<Block> Sink(const Stmt& steps, const Layouts& layouts, const Facts& facts) {
  if (!HasLoop(As<For>(steps)->body))
    return StopWhenSettled(steps, 0) ? WithOperandsInFront(steps, layouts, facts) : std::nullopt;
  const std::optional<Stmt> swapped = Interchange(steps, facts);
  if (!swapped || !IsParallel(*swapped, facts)) return std::nullopt;
  const For& outer = *As<For>(*swapped);
  const std::optional<Block> inside = Sink(outer.body[0], layouts, facts.Inside(outer));
  return inside ? std::optional(Block{WithBody(*swapped, *inside)}) : std::nullopt;
}

}  // namespace

void SinkSettlingLoops(Function& function, const Options& options) {
  const Layouts layouts(function);
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function), [&](const Stmt& stmt, const Facts& facts) -> Block {
        const std::vector<const For*> nest = PerfectNest(*As<For>(stmt));
        // The test that costs least comes first.
        const bool settles = nest.size() > 1 && MayBeLong(*nest[0], options) &&
                             StopWhenSettled(WithBody(stmt, nest.back()->body), 0);
        return settles ? Sink(stmt, layouts, facts).value_or(Block{stmt}) : Block{stmt};
      });
}

void StopSettledLoops(Function& function, const Options& options) {
  const int label = UnusedLabel(function.body);
  function.body = RewriteLoops(function.body, {}, [&](const Stmt& stmt, const Facts&) -> Block {
    return {MayBeLong(*As<For>(stmt), options) ? StopWhenSettled(stmt, label).value_or(stmt)
                                               : stmt};
  });
}

}  // namespace docc
