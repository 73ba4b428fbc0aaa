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
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

// How long to search. kQuick is for plans that are made while a call waits.
enum class Effort { kQuick, kThorough };

// The alignment is a power of two. Throws std::bad_alloc if the sizes are negative, or add up to
// more than any memory.
Placement Place(const std::vector<Lifetime>& buffers, int64_t alignment = 64,
                Effort effort = Effort::kQuick);

// The most bytes that are alive at once, which is a lower bound for any placement.
int64_t MostAlive(const std::vector<Lifetime>& buffers);

}  // namespace docc::runtime
