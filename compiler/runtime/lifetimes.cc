#include "compiler/runtime/lifetimes.h"

#include <algorithm>
#include <new>
#include <numeric>

namespace docc::runtime {

Placement Place(const std::vector<Lifetime>& buffers) {
  constexpr int64_t kAlignment = 64, kMaxBytes = int64_t{1} << 61;
  std::vector<size_t> order(buffers.size()), placed;  // The second goes by offset.
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t k) { return buffers[k].bytes; });
  Placement result{std::vector<int64_t>(buffers.size())};
  auto size = [&](size_t k) {
    return (buffers[k].bytes + kAlignment - 1) / kAlignment * kAlignment;
  };
  auto offset = [&](size_t k) { return result.offsets[k]; };
  for (const size_t k : order) {
    if (buffers[k].bytes < 0 || buffers[k].bytes > kMaxBytes - result.bytes) throw std::bad_alloc();
    int64_t end = 0, best = -1, best_gap = INT64_MAX;
    for (const size_t other : placed) {
      if (buffers[other].last < buffers[k].first || buffers[k].last < buffers[other].first)
        continue;
      if (const int64_t gap = offset(other) - end; gap >= size(k) && gap < best_gap) {
        best = end;
        best_gap = gap;
      }
      end = std::max(end, offset(other) + size(other));
    }
    result.offsets[k] = best < 0 ? end : best;
    result.bytes = std::max(result.bytes, offset(k) + size(k));
    placed.insert(std::ranges::upper_bound(placed, offset(k), {}, offset), k);
  }
  return result;
}

}  // namespace docc::runtime
