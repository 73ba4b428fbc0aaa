#include "compiler/runtime/device/geometry.h"

#include <algorithm>

namespace docc::runtime::gpu {
namespace {

constexpr long kShortRow = 8;
// With this many iterations, a thread for each keeps the device busy enough.
constexpr unsigned long kManyIterations = 2048;
// With this many for each multiprocessor, rows of up to kLongestThreadRow count as short.
constexpr unsigned long kBusyThreads = 256;
constexpr long kThreadBytes = 512;
constexpr size_t kWorkspaceBytes = size_t{256} << 20;
constexpr int kBlocksInFlight = 2048 / DOCC_BLOCK;

long Lanes(const docc_launch& launch, int warp, int multiprocessors) {
  if (launch.lanes) return launch.lanes == 1 ? 1 : launch.lanes < DOCC_BLOCK ? warp : DOCC_BLOCK;
  const long short_row =
      launch.iterations >= kBusyThreads * multiprocessors ? kLongestThreadRow : kShortRow;
  const bool suits_threads =
      launch.width <= short_row || (launch.prefers_threads && launch.iterations >= kManyIterations);
  if (suits_threads && launch.group_bytes <= kThreadBytes) return 1;
  const bool few = launch.iterations < 4ul * multiprocessors && launch.width > 2 * warp;
  const bool crowded = launch.group_bytes > DOCC_SHARED_BYTES / (DOCC_BLOCK / warp);
  return launch.width >= kShortestBlockRow || few || crowded ? DOCC_BLOCK : warp;
}

// Few groups go in small blocks, which spread over more multiprocessors. Reductions need full ones.
long Threads(const docc_launch& launch, long lanes, int warp, int multiprocessors) {
  if (launch.partial_words) return DOCC_BLOCK;
  if (launch.iterations == 1) return lanes;
  const bool few = launch.iterations / (DOCC_BLOCK / lanes) < 1ul * multiprocessors;
  return few ? std::max<long>(lanes, warp) : +DOCC_BLOCK;
}

}  // namespace

Geometry Choose(const docc_launch& launch, int warp, int multiprocessors) {
  Geometry shape{.lanes = Lanes(launch, warp, multiprocessors)};
  shape.threads = Threads(launch, shape.lanes, warp, multiprocessors);
  const unsigned long groups = shape.threads / shape.lanes;
  const size_t group_bytes = std::min<size_t>(launch.group_bytes, size_t{1} << 50);
  const size_t block_bytes = groups * group_bytes;
  shape.in_shared = block_bytes <= DOCC_SHARED_BYTES;
  shape.shared_bytes = DOCC_SCRATCH_BYTES + (shape.in_shared ? block_bytes : 0);

  unsigned long most = kMaxBlocks;
  if (launch.partial_words || !shape.in_shared) most = kBlocksInFlight * multiprocessors;
  if (!shape.in_shared) most = std::clamp<size_t>(kWorkspaceBytes / block_bytes, 1, most);
  shape.blocks = std::min((launch.iterations - 1) / groups + 1, most);
  const size_t busy = std::min(shape.blocks * groups, launch.iterations);
  shape.workspace_bytes =
      size_t{8} * shape.blocks * launch.partial_words + (shape.in_shared ? 0 : busy * group_bytes);
  return shape;
}

}  // namespace docc::runtime::gpu
