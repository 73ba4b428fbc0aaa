#include "compiler/passes/pipeline.h"

#include "compiler/ir/errors.h"
#include "compiler/ir/verifier.h"
#include "compiler/passes/passes.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

void Tidy(Function& function, const Options& options) {
  ForwardStores(function, options);
  SimplifyControl(function, options);
  RemoveDeadCode(function, options);
  InlineLets(function, options);
}

// Forwarding a store would hide that the next one updates it, so reductions are found first.
void FindReductions(Function& function, const Options& options) {
  SimplifyControl(function, options);
  RemoveDeadCode(function, options);
  InlineLets(function, options);
  RecognizeReductions(function, options);
}

struct Runner {
  Function& function;
  const Options& options;
  const Observer& observer;

  void operator()(std::string_view name, Pass pass, bool optional = true) const {
    RunPass(name, pass, optional, function, options);
    if (observer) observer(name, function);
  }
};

void Fuse(const Runner& run) {
  run("fuse", FuseLoops);
  run("temporaries", ShrinkTemporaries);
  run("tidy", Tidy);
}

// For the target "none", the frontend marks the user's own loops as `in_order`, and the passes that
// exist for such loops do not run. Array operations are optimized as on the other targets.
void Normalize(const Runner& run) {
  const Options& options = run.options;
  const bool user_loops = options.OptimizesUserLoops(), gpu = options.OnGpu();
  run("unify-params", UnifyParams);
  run("reductions", FindReductions);
  run("tidy", Tidy);
  // Values that met at the end of a branch or of an inlined call are in view only now.
  run("reductions", RecognizeReductions);
  if (user_loops) run("last-values", ExtractLastValues);
  if (user_loops) run("hoist-checks", HoistChecks);
  // A scratch array becomes private before anything asks which loops are independent.
  run("temporaries", ShrinkTemporaries);
  // Before any pass that would pull the three loops of a product apart.
  run("contractions", RecognizeContractions);
  // Loops that are no product as a whole keep their precision.
  if (options.einsum && !gpu && !options.precision.first) run("block-products", PrecomputeProducts);
  // Before any pass that copies an expression: every copy must round as the others do.
  if (options.FusesMultiplyAdd()) run("multiply-adds", FuseMultiplyAdds);

  // An unrolled producer has several stores, and no longer one formula.
  run("producers", InlineProducers);
  run("unroll", UnrollShortLoops);
  run("tidy", Tidy);
  if (options.tile && user_loops && !gpu) run("triangles", SplitTriangles);
  // Fusion joins loops level by level, so each nest must be in its final order.
  if (options.normalize) run("order", OrderLoops);
  run("producers", InlineProducers);
  // Fusion would tie such loops to those that change.
  if (user_loops) run("hoist-loops", HoistLoops);
  Fuse(run);
}

void ScheduleNests(const Runner& run) {
  const Options& options = run.options;
  const bool user_loops = options.OptimizesUserLoops(), gpu = options.OnGpu();
  // Array statements in a loop have become one nest only now, and may turn out to be in a bad
  // order.
  const Block fused = run.function.body;
  if (options.normalize) run("order", OrderLoops);
  if (options.vectorize && !gpu) run("registers", TileForRegisters);
  if (run.function.body != fused) Fuse(run);
  run("reuse", ReuseBuffers);
  run("epilogues", FuseIntoProducts);
  if (options.normalize && user_loops) run("sink-steps", SinkSettlingLoops);
  if (gpu) run("expose", ExposeParallelism);
  // Both put statements between loops, which would have stopped reordering and fusion.
  if (!gpu) run("version", VersionLoops);
  run("accumulators", PromoteAccumulators);
  // A loop with an exit would keep its elements in memory.
  if (user_loops) run("settle", StopSettledLoops);
  run("branch-stores", MergeBranchStores);
  run("predicate", PredicateStores);
  run("tidy", Tidy);
  if (gpu) {
    if (options.tile) run("wavefronts", MakeWavefronts);
    run("kernels", MapToGpu, /*optional=*/false);
    run("scalars", OffloadScalars);
    return;
  }
  // The bounds of tiles are costly to reason about, and there is nothing in them to simplify.
  if (options.tile) {
    if (user_loops) run("time-tiles", TileTimeLoops);
    if (user_loops) run("strips", RunPipelinesInStrips);
    if (user_loops) run("wavefronts", MakeWavefronts);
    run("transposes", TileTransposes);
  }
  if (options.vectorize) run("pack", PackOperands);
  if (options.vectorize) run("streams", ChooseStreams);
  // A carried scalar hides which elements depend on which.
  run("carry", CarryStores);
  run("divisors", MultiplyForDivisors);
  if (options.vectorize) run("narrow-sums", NarrowSums);
  // The last pass that may test dependences, as coalesced subscripts would mislead the test.
  run("schedule", ScheduleLoops);
  run("jam", JamLoops);
  run("hoist", HoistInvariants);
}

}  // namespace

void RunPass(std::string_view name, Pass pass, bool optional, Function& function,
             const Options& options) {
  try {
    Function changed = function;
    pass(changed, options);
    Verify(changed);
    function = std::move(changed);
  } catch (const std::exception& error) {
    const std::string message = "the pass " + std::string(name) + " failed (" + error.what() + ")";
    if (!optional || !options.skipped) throw InternalError(message);
    options.skipped->push_back(message);
  }
}

Function Normalize(Function function, const Options& options) {
  const ProofBudget budget(options.proof_budget);
  Normalize({function, options, nullptr});
  return function;
}

Function Optimize(Function function, const Options& options, const Observer& observer) {
  const ProofBudget budget(options.proof_budget);
  const Runner run{function, options, observer};
  Normalize(run);
  ScheduleNests(run);
  if (!options.OnGpu()) run("block-sums", BlockSums);
  return function;
}

}  // namespace docc
