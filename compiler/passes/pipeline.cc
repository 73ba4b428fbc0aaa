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

// Tidy without store forwarding, which would hide updates such as `s = s + x` from "reductions".
void Prepare(Function& function, const Options& options) {
  SimplifyControl(function, options);
  RemoveDeadCode(function, options);
  InlineLets(function, options);
}

void Tidy(Function& function, const Options& options) {
  ForwardStores(function, options);
  Prepare(function, options);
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
    {"reuse-loads", ReuseLoads},
    {"scalars", OffloadScalars},
    {"schedule", ScheduleLoops},
    {"short-products", InlineShortProducts},
    {"simplify", SimplifyControl},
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
  // Before "prepare", which moves each load into the check that uses it, where it gives no fact.
  run("reuse-loads");
  run("prepare");
  run("reductions");
  run("tidy");
  // Forwarding has revealed the updates that went through a branch's or an inlined call's result.
  run("reductions");
  if (user_loops) run("last-values");
  if (user_loops) run("hoist-checks");
  // A scratch array becomes private before anything asks which loops are independent.
  run("temporaries");
  // Before any pass that would pull the three loops of a product apart.
  run("contractions");
  // A precision other than the native one must not reach sums that are only part of a nest.
  if (options.einsum && !gpu && options.precision.IsNative()) run("block-products");
  // Before any pass that copies an expression: every copy must round as the others do.
  if (options.FusesMultiplyAdd()) run("multiply-adds");

  // Before unrolling, after which a producer has several stores, and can no longer be inlined.
  run("producers");
  run("unroll");
  run("tidy");
  if (options.tile && user_loops && !gpu) run("triangles");
  // Fusion joins loops level by level, so each nest must be in its final order.
  if (options.normalize) run("order");
  run("producers");
  // Before fusion, which would join loop-invariant inner loops with the others.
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
  if (gpu) run("expose");
  // The next two put statements between loops, which would have prevented reordering and fusion.
  if (!gpu) run("version");
  run("accumulators");
  run("branch-stores");
  run("predicate");
  run("tidy");
  if (gpu) {
    if (options.tile) run("wavefronts");
    run("kernels");
    run("scalars");
    return;
  }
  // Tiling comes after the last "tidy": proofs about tile bounds are slow, and would simplify
  // nothing.
  if (options.tile) {
    if (user_loops) run("time-tiles");
    if (user_loops) run("strips");
    if (user_loops) run("wavefronts");
    run("transposes");
  }
  if (options.vectorize) run("pack");
  if (options.vectorize) run("streams");
  // After tiling, as the dependence test cannot see which element a carried scalar holds.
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
