#include "compiler/analysis/effects.h"
#include "compiler/analysis/layouts.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/storage.h"

namespace docc {
namespace {

// Outer loops come first, so that an element stays in its scalar for as long as it can.
Block Visit(const Block& block, const Facts& start, const Layouts& layouts) {
  return RewriteOuterLoops(block, start, [&](const Stmt& stmt, const Facts& facts) -> Block {
    const For* loop = As<For>(stmt);
    const Accesses accesses = Accesses::Of({stmt});
    const Expr runs = Lt(loop->begin, loop->end);
    for (const Access& access : accesses.list) {
      if (!access.writes || access.buffer->rank == 0 || Uses(access.indices, loop->var)) continue;
      const bool doubtful = layouts.MayLackMemory(access.buffer);
      if (doubtful && (access.conditional || Effects::Of(stmt).checks)) continue;
      const std::optional<Block> kept = KeepInScalar(stmt, accesses, access, facts);
      const Expr safe = layouts.InBounds(access.buffer, access.indices);
      if (!kept) continue;
      if (!doubtful && Prove(facts, safe)) return Visit(*kept, facts, layouts);
      // The element may be out of bounds if the loop is empty, so it is then not loaded.
      if (!Prove(facts.With(runs), safe)) continue;
      return {MakeStmt(If{runs, Visit(*kept, facts.With(runs), layouts)}, stmt->location)};
    }
    return {stmt};
  });
}

}  // namespace

void PromoteAccumulators(Function& function, const Options&) {
  function.body = Visit(function.body, Facts::AtEntry(function), Layouts(function));
}

}  // namespace docc
