// Chooses the shape of a launch from the sizes of its loops.
#pragma once

#include <cstddef>

#include "compiler/runtime/device/abi.h"

namespace docc::runtime::gpu {

// Some drivers take fewer than 2^32 threads in a launch. Blocks stride over the work beyond this.
inline constexpr long kMaxBlocks = 1 << 22;

struct Geometry {
  unsigned blocks, threads, shared_bytes;
  long lanes, in_shared;
  size_t workspace_bytes;
};

// The launch must have an iteration.
Geometry Choose(const docc_launch& launch, int warp, int multiprocessors);

}  // namespace docc::runtime::gpu
