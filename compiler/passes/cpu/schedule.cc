#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/jamming.h"
#include "compiler/analysis/lanes.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// An outer loop known to be shorter than this leaves the threads to the loops inside it.
constexpr int64_t kFewIterations = 8;
// The operations that an unrolled or jammed body may have, as multiples of the target's
// `max_unroll`.
constexpr int kUnrolledSize = 16;
constexpr int kJammedSize = 100;
// More vectors in one step hide no more latency, and leave more iterations to the slower remainder.
constexpr int kVectorsInFlight = 8;
// If each lane walks its own row, all rows may map to one set of the cache, which has 8 ways.
constexpr int kRowsInFlight = 8;
constexpr int kTinyBody = 8;
constexpr int kFewestNarrowLanes = 16;
constexpr size_t kMaxChainedFunctions = 6;
constexpr int kChainedSize = 48;

bool AnyLoop(const Block& block, bool (*matches)(const CpuSchedule&)) {
  return Contains(block, [&](const Stmt& s) { return As<For>(s) && matches(As<For>(s)->cpu()); });
}

// Whether the body is short and mostly elementary functions. It is then one long dependence chain,
// and the CPU can overlap two copies of it.
bool ChainsFunctions(const For& loop) {
  std::set<Expr, ByStructure> calls;
  Walk(loop.body, [&](const Stmt& stmt) {
    ForEachNode(stmt, [&](const Expr& part) {
      if (IsLibraryFunction(part->op)) calls.insert(part);
    });
  });
  return calls.size() >= 2 && calls.size() <= kMaxChainedFunctions &&
         CodeSize(loop.body) <= kChainedSize;
}

bool UsesThreads(const CpuSchedule& s) { return s.parallel || s.parallel_inner; }

// The library runs a product on all threads.
bool TakesThreads(const Block& block) {
  return AnyLoop(block, UsesThreads) ||
         Contains(block, [](const Stmt& s) { return As<Contract>(s); });
}

// Whether the body has a product, or a parallel loop that is a nest or is all of its work. Threads
// are better used there than on this loop with private copies of its totals.
bool HasParallelWorkInside(const For& loop, const Facts& facts) {
  const auto statements = std::ranges::count_if(loop.body, [](auto& s) { return !As<Let>(s); });
  return std::ranges::any_of(loop.body, [&](const Stmt& stmt) {
    if (As<Contract>(stmt)) return true;
    const For* inner = As<For>(stmt);
    return inner && (statements == 1 || HasLoop(inner->body)) &&
           TotalsForParallel(stmt, facts.Inside(loop)).has_value();
  });
}

class Scheduler {
 public:
  Scheduler(const Function& function, const Options& options)
      : layouts_(function), options_(options) {}

  // `threads` says whether they are still free: no loop around the block has taken them.
  Block Visit(const Block& block, const Facts& start, bool threads) const {
    return MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) {
      if (As<Contract>(stmt)) return Block{VisitEpilogue(stmt, facts)};
      return Block{As<For>(stmt) ? VisitLoop(stmt, facts, threads) : Descend(stmt, facts, threads)};
    });
  }

 private:
  Stmt Descend(const Stmt& stmt, const Facts& facts, bool threads) const {
    return MapBlocks(stmt, facts, [&](const Block& body, const Facts& inside) {
      return Visit(body, inside, threads);
    });
  }

  Stmt VisitLoop(Stmt stmt, const Facts& facts, bool threads) const {
    const CpuSchedule given = As<For>(stmt)->cpu();
    if (given.IsOverTasks() && !threads)
      return VisitLoop(WithSchedule(stmt, CpuSchedule{.fixed = true}), facts, false);
    if (given.fixed || given.in_order) return Descend(stmt, facts, threads && !given.parallel);
    const Options& options = options_.At(stmt);
    if (const std::optional<Stmt> flat = Coalesce(stmt, layouts_, facts)) {
      Walk(As<For>(stmt)->body, [&](const Stmt& inner) {
        if (As<For>(inner)) options.Note("coalesced", inner, stmt->location);
      });
      stmt = *flat;
    }
    const For& loop = *As<For>(stmt);
    const Expr work = Work({stmt});
    threads &= !IsConst(work) || work->real >= options.target.parallel_min_work;
    threads &= HasLoop(loop.body) ||
               MaxLength(loop) * (Cost(loop.body) + 2) >= options.target.parallel_min_work;
    const auto totals =
        threads || HasLoop(loop.body) ? TotalsForParallel(stmt, facts) : std::nullopt;
    CpuSchedule schedule = threads ? ShareOut(stmt, totals, facts) : CpuSchedule{};
    if (schedule.parallel && MaxLength(loop) < kFewIterations) {
      const Stmt deeper = Descend(stmt, facts, true);
      if (TakesThreads({deeper})) return deeper;
    }
    const Stmt inside = Descend(stmt, facts, threads && !UsesThreads(schedule));
    if (schedule.parallel_inner) return WithSchedule(inside, schedule);
    // The loop is tested as it was, since coalescing inside it would mislead the test.
    if (options_.vectorize && options.vectorize && SuitsLanes(loop, As<For>(inside)->body) &&
        Vectorize(stmt, facts, schedule)) {
      return WithSchedule(stmt, schedule);
    }
    if (options_.vectorize && options.vectorize && !HasLoop(loop.body)) {
      const BufferSet scattered = Lanes(loop, layouts_).Scattered();
      const Stmt late = scattered.empty() ? nullptr : WithUpdatesLast(stmt, scattered);
      if (late && Vectorize(late, facts, schedule, scattered)) return WithSchedule(late, schedule);
    }
    const Stmt scheduled = WithSchedule(inside, schedule);
    return totals ? Jam(scheduled, *totals) : scheduled;
  }

  Stmt VisitEpilogue(const Stmt& stmt, const Facts& facts) const {
    Contract product = *As<Contract>(stmt);
    if (product.epilogue.empty() || !options_.vectorize) return stmt;
    const Axis& outer = product.by_columns ? product.column : product.row;
    const Axis& inner = product.by_columns ? product.row : product.column;
    Vectorize(MakeStmt(inner.Around(product.epilogue), stmt->location),
              facts.Inside(outer.Around()), product.epilogue_schedule);
    return MakeStmt(std::move(product), stmt->location);
  }

  CpuSchedule ShareOut(const Stmt& stmt, const std::optional<std::vector<Buffer>>& totals,
                       const Facts& facts) const {
    if (totals && totals->empty()) return {.parallel = true};
    if (InnerIsParallelThroughout(stmt, facts)) return {.parallel_inner = true};
    auto is_dense = [&](const Buffer& array) { return layouts_.Of(array).strides.empty(); };
    if (!totals || !std::ranges::all_of(*totals, is_dense) ||
        HasParallelWorkInside(*As<For>(stmt), facts))
      return {};
    return {.parallel = true, .totals = *totals};
  }

  // Whether to try vectorizing this loop, given its scheduled body. Inner loops that are already
  // vectorized are preferred, unless they gather and this loop would not.
  bool SuitsLanes(const For& loop, const Block& scheduled) const {
    if (TakesThreads(scheduled)) return false;
    if (!AnyLoop(scheduled, [](auto& s) { return s != CpuSchedule{.fixed = s.fixed}; }))
      return true;
    auto gathers = [&](const Stmt& s) {
      return As<For>(s) && As<For>(s)->cpu().lanes > 1 && Lanes(*As<For>(s), layouts_).Gathers();
    };
    return Contains(scheduled, gathers) && !Lanes(loop, layouts_).Gathers();
  }

  // Chooses the factor for unroll-and-jam. The iterations must be independent, except for `totals`.
  Stmt Jam(const Stmt& stmt, const std::vector<Buffer>& totals) const {
    const For& loop = *As<For>(stmt);
    const Target& target = options_.target;
    CpuSchedule schedule = loop.cpu();
    schedule.jam = GainsFromJamming(loop) ? target.max_unroll : RowsOverlap(loop) ? 2 : 1;
    if (const int rows = options_.At(stmt).jam; rows && HasLoop(loop.body)) schedule.jam = rows;
    while (schedule.jam > 1 && schedule.jam * CodeSize(loop.body) > kJammedSize * target.max_unroll)
      schedule.jam /= 2;
    const bool taken = TakesThreads(loop.body) ||
                       AnyLoop(loop.body, [](auto& s) { return s.jam > 1 || s.in_order; });
    if (schedule.jam == 1 || taken || MaxLength(loop) < schedule.jam || !HasModestBounds(loop) ||
        Effects::Of(stmt).checks > 1 || TakesAddresses(loop.body)) {
      return stmt;
    }
    // Jammed iterations that add into neighbouring elements would wait for each other's stores.
    const bool slides = std::ranges::any_of(Accesses::Of(loop.body).list, [&](const Access& a) {
      return std::ranges::count(totals, a.buffer) && Uses(a.indices, loop.var);
    });
    if (slides) return stmt;
    // Inner loops are unrolled less: the jammed iterations hide the latency, and need the
    // registers.
    const Block body = Rewrite(loop.body, [&](const Stmt& inner) -> Block {
      if (!As<For>(inner)) return {inner};
      if (options_.At(stmt).unroll) return {inner};
      CpuSchedule fewer = As<For>(inner)->cpu();
      const int sums = std::max<int>(Reductions(*As<For>(inner)).size(), 1);
      while (fewer.unroll > 1 && (fewer.unroll * schedule.jam * sums > target.cpu.accumulators ||
                                  fewer.unroll * schedule.jam > kVectorsInFlight))
        fewer.unroll /= 2;
      return {WithSchedule(inner, fewer)};
    });
    return WithSchedule(WithBody(stmt, body), schedule);
  }

  bool Vectorize(const Stmt& stmt, const Facts& facts, CpuSchedule& schedule,
                 const BufferSet& scattered = {}) const {
    const For& loop = *As<For>(stmt);
    const Options& options = options_.At(stmt);
    const Target& target = options.target;
    const Lanes analysis(loop, layouts_);
    int lanes = target.cpu.vector_bytes / analysis.WidestValue();
    // A short loop over narrow values can still fill part of a register.
    while (lanes > kFewestNarrowLanes && lanes > MaxLength(loop)) lanes /= 2;
    const std::optional<int> cost = analysis.VectorCost(lanes, target.cpu);
    // Lanes that have left a loop idle until the last one does.
    const double margin = options.always_vectorize ? 0 : analysis.Diverges() ? 2 : 1.25;
    if (MaxLength(loop) < lanes || !cost || margin * *cost > lanes * analysis.ScalarCost())
      return false;
    // Several vectors at once hide the latency of a value that each step waits for.
    const bool nested = HasLoop(loop.body);
    const int max_size = kUnrolledSize * target.max_unroll * (nested ? 2 : 1);
    int unroll = nested || !Reductions(loop).empty() ? target.max_unroll : 1;
    while (unroll > 1 && (unroll * *cost > max_size || MaxLength(loop) < lanes * unroll))
      unroll /= 2;
    if (unroll == 1 && target.max_unroll > 2 && MaxLength(loop) >= 2 * lanes &&
        ChainsFunctions(loop))
      unroll = 2;
    if (unroll == 1 && !nested && Cost(loop.body) <= kTinyBody && MaxLength(loop) >= 16)
      unroll = analysis.VectorsPerStoreOfBools(lanes, target.cpu);
    const bool walks_rows = nested && analysis.Gathers();
    while (walks_rows && unroll > 1 && lanes * unroll > kRowsInFlight) unroll /= 2;
    if (options.unroll) unroll = options.unroll;
    for (const int count : {unroll, 1}) {
      if (!RunsInLockstep(stmt, lanes * count, facts, scattered)) continue;
      schedule.lanes = lanes;
      schedule.unroll = count;
      schedule.masked = analysis.PrefersMaskedEnd(lanes, target.cpu);
      return true;
    }
    return false;
  }

  Layouts layouts_;
  const Options& options_;
};

}  // namespace

void ScheduleLoops(Function& function, const Options& options) {
  function.body = Scheduler(function, options)
                      .Visit(function.body, Facts::AtEntry(function), options.HasThreads());
}

}  // namespace docc
