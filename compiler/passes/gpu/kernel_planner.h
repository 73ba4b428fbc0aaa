// Schedules the loops inside one kernel.
#pragma once

#include <optional>

#include "compiler/analysis/layouts.h"
#include "compiler/ir/facts.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/options.h"

namespace docc {

// A nest with no more iterations is not worth sharing out.
inline constexpr int kFewGpuIterations = 32;

class KernelPlanner {
 public:
  KernelPlanner(const Function& function, const Options& options);

  // The arrays that the loop's iterations would have to update atomically to run at once, if that
  // is enough and can be done.
  std::optional<std::vector<Buffer>> AtomicsForParallel(const Stmt& loop, const Facts& facts) const;
  // The nest as one loop, if that is a scan.
  std::optional<Stmt> AsScan(const Stmt& loop, const Facts& facts) const;

  // A kernel whose grid is the loop and the parallel ones directly inside it.
  std::optional<Stmt> OverGrid(const Stmt& loop, const std::vector<Buffer>& atomics,
                               const Facts& facts);
  // A kernel in which one group runs all of the statement, if its lanes find work to share.
  std::optional<Stmt> InOneGroup(const Stmt& stmt, const Facts& facts) const;

  Layouts layouts;

 private:
  Stmt Nest(const Stmt& loop, const GpuSchedule& schedule, VarSet counters, const Facts& facts,
            const BlockRewriter& inner) const;
  Block ShareAmongLanes(const Block& block, const Facts& facts) const;
  Stmt ForThreads(const Stmt& kernel, const Facts& facts) const;

  const Options& options_;
  BufferSet counts_;
};

// A kernel that runs the block once.
Stmt Once(const Block& block);

}  // namespace docc
