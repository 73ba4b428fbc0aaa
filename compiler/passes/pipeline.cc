#include "compiler/passes/pipeline.h"

#include <algorithm>

#include "compiler/ir/errors.h"
#include "compiler/ir/verifier.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/passes/gpu/passes.h"
#include "compiler/passes/library/passes.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/passes/simplify/passes.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

void Tidy(Function& function, const Options& options) {
  ForwardStores(function, options);
  SimplifyControl(function, options);
  RemoveDeadCode(function, options);
  InlineLets(function, options);
}

// Tidy without forwarding, which would hide that a store updates the one before it.
void Prepare(Function& function, const Options& options) {
  SimplifyControl(function, options);
  RemoveDeadCode(function, options);
  InlineLets(function, options);
}

constexpr NamedPass kPasses[] = {
    {"accumulators", PromoteAccumulators},
    {"block-products", PrecomputeProducts},
    {"block-sums", BlockSums},
    {"branch-stores", MergeBranchStores},
    {"carry", CarryStores},
    {"contractions", RecognizeContractions},
    {"dead-code", RemoveDeadCode},
    {"divisors", MultiplyForDivisors},
    {"epilogues", FuseIntoProducts},
    {"expose", ExposeParallelism},
    {"forward-stores", ForwardStores},
    {"fuse", FuseLoops},
    {"hoist", HoistInvariants},
    {"hoist-checks", HoistChecks},
    {"hoist-loops", HoistLoops},
    {"inline-lets", InlineLets},
    {"jam", JamLoops},
    {"kernels", MapToGpu, /*is_required=*/true},
    {"last-values", ExtractLastValues},
    {"multiply-adds", FuseMultiplyAdds},
    {"narrow-sums", NarrowSums},
    {"order", OrderLoops},
    {"pack", PackOperands},
    {"predicate", PredicateStores},
    {"prepare", Prepare},
    {"producers", InlineProducers},
    {"reductions", RecognizeReductions},
    {"registers", TileForRegisters},
    {"reuse", ReuseBuffers},
    {"scalars", OffloadScalars},
    {"schedule", ScheduleLoops},
    {"settle", StopSettledLoops},
    {"short-products", InlineShortProducts},
    {"simplify", SimplifyControl},
    {"sink-steps", SinkSettlingLoops},
    {"streams", ChooseStreams},
    {"strips", RunPipelinesInStrips},
    {"temporaries", ShrinkTemporaries},
    {"tidy", Tidy},
    {"time-tiles", TileTimeLoops},
    {"transposes", TileTransposes},
    {"triangles", SplitTriangles},
    {"unify-params", UnifyParams},
    {"unroll", UnrollShortLoops},
    {"version", VersionLoops},
    {"wavefronts", MakeWavefronts},
};

struct Runner {
  Function& function;
  const Options& options;
  const Observer& observer;

  void operator()(std::string_view name) const {
    RunPass(PassNamed(name), function, options);
    if (observer) observer(name, function);
  }
};

void Fuse(const Runner& run) {
  run("fuse");
  run("temporaries");
  run("tidy");
}

// For the target "none", the frontend marks the user's own loops as `in_order`, and the passes that
// exist for such loops do not run. Array operations are optimized as on the other targets.
void Normalize(const Runner& run) {
  const Options& options = run.options;
  const bool user_loops = options.OptimizesUserLoops(), gpu = options.OnGpu();
  run("unify-params");
  run("short-products");
  run("prepare");
  run("reductions");
  run("tidy");
  // Values that met at the end of a branch or of an inlined call are in view only now.
  run("reductions");
  if (user_loops) run("last-values");
  if (user_loops) run("hoist-checks");
  // A scratch array becomes private before anything asks which loops are independent.
  run("temporaries");
  // Before any pass that would pull the three loops of a product apart.
  run("contractions");
  // Loops that are no product as a whole keep their precision.
  if (options.einsum && !gpu && options.precision.IsNative()) run("block-products");
  // Before any pass that copies an expression: every copy must round as the others do.
  if (options.FusesMultiplyAdd()) run("multiply-adds");

  // An unrolled producer has several stores, and no longer one formula.
  run("producers");
  run("unroll");
  run("tidy");
  if (options.tile && user_loops && !gpu) run("triangles");
  // Fusion joins loops level by level, so each nest must be in its final order.
  if (options.normalize) run("order");
  run("producers");
  // Fusion would tie such loops to those that change.
  if (user_loops) run("hoist-loops");
  Fuse(run);
}

void ScheduleNests(const Runner& run) {
  const Options& options = run.options;
  const bool user_loops = options.OptimizesUserLoops(), gpu = options.OnGpu();
  // Array statements in a loop have become one nest only now, and may turn out to be in a bad
  // order.
  const Block fused = run.function.body;
  if (options.normalize) run("order");
  if (options.vectorize && !gpu) run("registers");
  if (run.function.body != fused) Fuse(run);
  run("reuse");
  run("epilogues");
  if (options.normalize && user_loops) run("sink-steps");
  if (gpu) run("expose");
  // Both put statements between loops, which would have stopped reordering and fusion.
  if (!gpu) run("version");
  run("accumulators");
  // A loop with an exit would keep its elements in memory.
  if (user_loops) run("settle");
  run("branch-stores");
  run("predicate");
  run("tidy");
  if (gpu) {
    if (options.tile) run("wavefronts");
    run("kernels");
    run("scalars");
    return;
  }
  // The bounds of tiles are costly to reason about, and there is nothing in them to simplify.
  if (options.tile) {
    if (user_loops) run("time-tiles");
    if (user_loops) run("strips");
    if (user_loops) run("wavefronts");
    run("transposes");
  }
  if (options.vectorize) run("pack");
  if (options.vectorize) run("streams");
  // A carried scalar hides which elements depend on which.
  run("carry");
  run("divisors");
  if (options.vectorize) run("narrow-sums");
  // The last pass that may test dependences, as coalesced subscripts would mislead the test.
  run("schedule");
  run("jam");
  run("hoist");
}

}  // namespace

std::span<const NamedPass> AllPasses() { return kPasses; }

const NamedPass& PassNamed(std::string_view name) {
  const NamedPass* pass = std::ranges::find(kPasses, name, &NamedPass::name);
  if (pass == std::end(kPasses)) throw InvalidInput("unknown pass '" + std::string(name) + "'");
  return *pass;
}

void RunPass(const NamedPass& pass, Function& function, const Options& options) {
  if (options.disabled.contains(std::string(pass.name))) return;
  try {
    Function changed = function;
    pass.run(changed, options);
    Verify(changed);
    function = std::move(changed);
  } catch (const std::exception& error) {
    const std::string message =
        "the pass " + std::string(pass.name) + " failed (" + error.what() + ")";
    if (pass.is_required || !options.skipped) throw InternalError(message);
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
  if (!options.OnGpu()) run("block-sums");
  return function;
}

}  // namespace docc
