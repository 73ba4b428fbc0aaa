// Packs buffers into one block, so that those which are never alive together may share memory.
#pragma once

#include <cstdint>
#include <vector>

namespace docc::runtime {

// A buffer that is alive from one stage to another, both included.
struct Lifetime {
  int64_t bytes;
  int64_t first, last;
};

struct Placement {
  std::vector<int64_t> offsets;  // Multiples of 64.
  int64_t bytes = 0;
};

// Places the largest buffers first, each in the tightest gap that is left for it. Throws
// std::bad_alloc if the sizes are negative, or add up to more than any memory.
Placement Place(const std::vector<Lifetime>& buffers);

}  // namespace docc::runtime
