#include "kernels/cpu/grid.h"

#include <algorithm>
#include <limits>

namespace docc::kernels {
namespace {

// Somewhat more than a fork and join.
constexpr double kMinTaskCycles = 8e3;

// What it costs to pack a column of b and to fetch a row of a, in elements of c.
constexpr int64_t kColumnOverhead = 12;
constexpr int64_t kRowOverhead = 6;

constexpr int64_t kMaxTasksPerThread = 8;

}  // namespace

int UsefulThreads(const Plan& plan, int threads) {
  return static_cast<int>(std::max(1.0, std::min<double>(threads, plan.cycles / kMinTaskCycles)));
}

Grid MakeGrid(const Plan& plan, int64_t m, int64_t n, int threads) {
  Grid best = {1, 1};
  if (threads == 1) return best;
  const int64_t row_units = CeilDiv(m, plan.row_unit);
  const int64_t col_units = CeilDiv(n, plan.col_unit);
  int64_t best_cost = std::numeric_limits<int64_t>::max();
  for (int row_parts = 1; row_parts <= std::min<int64_t>(threads, row_units); ++row_parts) {
    const int col_parts = static_cast<int>(std::min<int64_t>(threads / row_parts, col_units));
    const int64_t rows = std::min(m, CeilDiv(row_units, row_parts) * plan.row_unit);
    const int64_t cols = std::min(n, CeilDiv(col_units, col_parts) * plan.col_unit);
    const int64_t cost =
        rows * cols + kColumnOverhead * cols + kRowOverhead * rows * CeilDiv(cols, plan.block_cols);
    if (cost < best_cost) {
      best_cost = cost;
      best = {row_parts, col_parts};
    }
  }
  // A cut between blocks adds no packing, and lets a fast thread take work from a slow one.
  const int64_t blocks = CeilDiv(n / best.col_parts, plan.block_cols);
  best.col_parts *= static_cast<int>(std::clamp<int64_t>(blocks, 1, kMaxTasksPerThread));
  best.col_parts = static_cast<int>(std::min<int64_t>(best.col_parts, col_units));
  return best;
}

Range EvenPart(int64_t size, int64_t unit, int64_t parts, int64_t index) {
  if (parts == 1) return {0, size};
  const int64_t units = CeilDiv(size, unit);
  const int64_t each = units / parts;
  const int64_t longer = units % parts;
  const int64_t begin = (index * each + std::min(index, longer)) * unit;
  return {begin, std::min((each + (index < longer)) * unit, size - begin)};
}

}  // namespace docc::kernels
