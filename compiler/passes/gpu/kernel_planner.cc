#include "compiler/passes/gpu/kernel_planner.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/extremes.h"
#include "compiler/analysis/kernels.h"
#include "compiler/analysis/scans.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/scans.h"
#include "compiler/transforms/shared_tiles.h"

namespace docc {
namespace {

// The shared memory that tiles leave for a kernel's other arrays.
constexpr int kOtherSharedBytes = 4 << 10;
constexpr int kMaxVectorLanes = 8;
// A thread has a copy of the body for each element of its vector. They may have this many
// operations in all.
constexpr int kMaxVectorSize = 400;
// If a loop is known to be shorter than this, the lanes share out the loops inside it instead.
constexpr int kFewLanes = 16;

// Whether the host can tell how much memory the kernel's arrays need.
bool HasBoundedMemory(const Stmt& kernel) {
  const Extremes extremes({kernel});
  const BufferSet own = ThreadArrays({kernel});
  return !Contains(Block{kernel}, [&](const Stmt& stmt) {
    const Alloc* alloc = As<Alloc>(stmt);
    return alloc && !own.contains(alloc->buffer) && !extremes.UpperSize(alloc->shape);
  });
}

Stmt WithInnermost(const Stmt& loop, const std::function<Stmt(const Stmt&)>& change) {
  if (SharedNest(*As<For>(loop)).size() == 1) return change(loop);
  return WithBody(loop, {WithInnermost(As<For>(loop)->body[0], change)});
}

}  // namespace

Stmt Once(const Block& block) {
  const Var counter = MakeCounter("once", Index(0), Index(1));
  return MakeStmt(For{counter, Index(0), Index(1), block, GpuSchedule{GpuSchedule::kGrid}},
                  block[0]->location);
}

KernelPlanner::KernelPlanner(const Function& function, const Options& options)
    : layouts(function), options_(options), counts_(Counts(function)) {}

std::optional<std::vector<Buffer>> KernelPlanner::AtomicsForParallel(const Stmt& loop,
                                                                     const Facts& facts) const {
  const CpuSchedule& schedule = As<For>(loop)->cpu();
  if (schedule.IsOverTasks()) return schedule.totals;
  const auto totals = TotalsForParallel(loop, facts);
  auto is_a_word = [](const Buffer& array) { return ByteSize(array->type) >= 4; };
  return totals && std::ranges::all_of(*totals, is_a_word) ? totals : std::nullopt;
}

std::optional<Stmt> KernelPlanner::AsScan(const Stmt& loop, const Facts& facts) const {
  if (RunningTotals(*As<For>(loop)).empty()) return std::nullopt;
  const Stmt flat = Flatten(loop);
  if (!HasModestBounds(*As<For>(flat)) || !Contribution(*As<For>(flat))) return std::nullopt;
  return IsScan(loop, counts_, facts) ? std::optional(flat) : std::nullopt;
}

Stmt KernelPlanner::Nest(const Stmt& stmt, const GpuSchedule& schedule, VarSet counters,
                         const Facts& facts, const BlockRewriter& inner) const {
  const For& loop = *As<For>(stmt);
  const Facts inside = facts.Inside(loop);
  counters.insert(loop.var);
  const For* next = loop.body.size() == 1 ? As<For>(loop.body[0]) : nullptr;
  const auto atomics = next && !Uses(next->begin, counters) && !Uses(next->end, counters)
                           ? AtomicsForParallel(loop.body[0], inside)
                           : std::nullopt;
  const bool goes_on = atomics && std::ranges::all_of(*atomics, [&](const Buffer& array) {
                         return std::ranges::count(schedule.atomics, array) > 0;
                       });
  const Block body = goes_on ? Block{Nest(loop.body[0], schedule, counters, inside, inner)}
                             : inner(loop.body, inside);
  return WithSchedule(WithBody(stmt, body), schedule);
}

Block KernelPlanner::ShareAmongLanes(const Block& block, const Facts& start) const {
  return MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) -> Block {
    if (IsBrief({stmt}, kFewGpuIterations)) return Unscheduled({stmt});
    const For* loop = As<For>(stmt);
    if (loop && FitsThreads(Unscheduled(loop->body))) {
      if (const auto atomics = AtomicsForParallel(stmt, facts)) {
        const Stmt shared =
            Nest(stmt, {.level = GpuSchedule::kLanes, .atomics = *atomics}, {}, facts,
                 [](const Block& body, const Facts&) { return Unscheduled(body); });
        if (SharedNest(*As<For>(shared)).size() > 1 || Lengths({loop})[0]->range.hi >= kFewLanes)
          return {shared};
      } else if (const std::optional<Stmt> scan = AsScan(stmt, facts)) {
        return {WithSchedule(*scan, GpuSchedule{GpuSchedule::kScan})};
      }
    }
    const Stmt inside = MapBlocks(stmt, facts, [&](const Block& body, const Facts& known) {
      return ShareAmongLanes(body, known);
    });
    return {loop ? WithSchedule(inside, {}) : inside};
  });
}

// For a kernel in which each thread has iterations of its own.
Stmt KernelPlanner::ForThreads(const Stmt& given, const Facts& facts) const {
  if (!As<For>(given)->gpu()->atomics.empty()) return given;
  const int tile_bytes = options_.target.gpu.shared_bytes - kOtherSharedBytes;
  if (const auto tiled =
          options_.tile ? ThroughSharedTiles(given, layouts, tile_bytes) : std::nullopt)
    return *tiled;
  const std::optional<Stmt> flat = Coalesce(given, layouts, facts);
  const Stmt kernel = flat ? WithSchedule(*flat, GpuSchedule{GpuSchedule::kGrid}) : given;
  return WithInnermost(kernel, [&](const Stmt& stmt) {
    const For& loop = *As<For>(stmt);
    int widest = 0;
    for (const Expr& element : PackedElements(loop, layouts))
      widest = std::max(widest, ByteSize(element->type));
    const int lanes =
        widest ? std::min(options_.target.gpu.vector_bytes / widest, kMaxVectorLanes) : 1;
    const bool pays = options_.vectorize && lanes * CodeSize(loop.body) <= kMaxVectorSize &&
                      Lengths({&loop})[0]->range.hi > kFewGpuIterations;
    return WithSchedule(stmt, GpuSchedule{GpuSchedule::kGrid, pays ? lanes : 1});
  });
}

std::optional<Stmt> KernelPlanner::OverGrid(const Stmt& loop, const std::vector<Buffer>& atomics,
                                            const Facts& facts) {
  Stmt kernel =
      Nest(loop, {.level = GpuSchedule::kGrid, .atomics = atomics}, {}, facts,
           [&](const Block& body, const Facts& inside) { return ShareAmongLanes(body, inside); });
  if (!HasBoundedMemory(kernel)) return std::nullopt;
  const std::vector<Buffer> fills = FilledArrays(kernel, layouts, facts);
  if (LaneLoops({kernel}).empty()) kernel = ForThreads(kernel, facts);
  GpuSchedule schedule = *As<For>(kernel)->gpu();
  schedule.fills = fills;
  return WithSchedule(kernel, schedule);
}

std::optional<Stmt> KernelPlanner::InOneGroup(const Stmt& stmt, const Facts& facts) const {
  const Effects effects = Effects::Of(stmt);
  if (effects.exits || effects.opaque) return std::nullopt;
  const Stmt kernel = Once(ShareAmongLanes({stmt}, facts));
  return !LaneLoops({kernel}).empty() && HasBoundedMemory(kernel) ? std::optional(kernel)
                                                                  : std::nullopt;
}

}  // namespace docc
