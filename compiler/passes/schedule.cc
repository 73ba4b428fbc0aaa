#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/lanes.h"
#include "compiler/passes/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// An outer loop known to be shorter than this leaves the threads to the loops inside it.
constexpr int64_t kFewIterations = 8;

bool AnyLoop(const Block& block, bool (*matches)(const Schedule&)) {
  return Contains(block,
                  [&](const Stmt& s) { return As<For>(s) && matches(As<For>(s)->schedule); });
}

Wide MaxLength(const For& loop) { return Sub(loop.end, loop.begin)->range.hi; }

class Scheduler {
 public:
  Scheduler(const Function& function, const Options& options)
      : layouts_(function), options_(options) {}

  // `threads` says whether they are still free: no loop around the block has taken them.
  Block Visit(const Block& block, const Facts& start, bool threads) const {
    return MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) {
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
    if (As<For>(stmt)->schedule.matmul) return stmt;
    stmt = Coalesce(stmt, layouts_, facts).value_or(stmt);
    const Expr work = Work({stmt});
    threads &= !IsConst(work) || work->real >= options_.machine.parallel_min_work;
    Schedule schedule;
    schedule.parallel = threads && IsParallel(stmt, facts);
    if (schedule.parallel && MaxLength(*As<For>(stmt)) < kFewIterations) {
      const Stmt deeper = Descend(stmt, facts, true);
      if (AnyLoop({deeper}, [](auto& s) { return s.parallel || s.parallel_inner || s.matmul; })) {
        return deeper;
      }
    }
    schedule.parallel_inner =
        threads && !schedule.parallel && InnerIsParallelThroughout(stmt, facts);
    const Stmt inside =
        Descend(stmt, facts, threads && !schedule.parallel && !schedule.parallel_inner);
    // The loop is tested as it was, since coalescing inside it would mislead the test.
    if (options_.vectorize && !schedule.parallel_inner &&
        !AnyLoop(As<For>(inside)->body, [](auto& s) { return s != Schedule{}; }) &&
        Vectorize(stmt, facts, schedule)) {
      return WithSchedule(stmt, schedule);
    }
    return WithSchedule(inside, schedule);
  }

  bool Vectorize(const Stmt& stmt, const Facts& facts, Schedule& schedule) const {
    const For& loop = *As<For>(stmt);
    const Machine& machine = options_.machine;
    const Lanes analysis(loop, layouts_);
    const int lanes = machine.vector_bytes / analysis.WidestValue();
    const std::optional<int> cost = analysis.VectorCost(lanes, machine);
    if (MaxLength(loop) < lanes || !cost || 5 * *cost > 4 * lanes * analysis.ScalarCost())
      return false;
    // Several vectors at once hide the latency of a value that each step waits for.
    const bool waits = !Reductions(loop).empty() || HasLoop(loop.body);
    int unroll = waits ? machine.max_unroll : 1;
    while (unroll > 1 && (unroll * *cost > 64 || MaxLength(loop) < lanes * unroll)) unroll /= 2;
    for (const int count : {unroll, 1}) {
      if (!RunsInLockstep(stmt, lanes * count, facts)) continue;
      schedule.lanes = lanes;
      schedule.unroll = count;
      return true;
    }
    return false;
  }

  Layouts layouts_;
  const Options& options_;
};

}  // namespace

void ScheduleLoops(Function& function, const Options& options) {
  function.body =
      Scheduler(function, options)
          .Visit(function.body, Facts::AtEntry(function), options.target == Target::kOpenMp);
}

}  // namespace docc
