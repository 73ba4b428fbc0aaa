// What the scheduler knows of the machine.
#pragma once

#include <cstdint>
#include <string_view>

namespace docc {

enum class CpuLevel { kBaseline, kAvx2, kAvx512 };

struct Machine {
  CpuLevel level;
  int vector_bytes;
  bool has_fma;
  // Independent vectors in flight, which hide the latency of a reduction at a price in code size.
  int max_unroll;
  // Estimated cycles below which a loop is not worth waking other threads for.
  int64_t parallel_min_work;
  // Operations in a loop body beyond which fusing more into it stops.
  int64_t fusion_max_size;

  // Throws InvalidInput for an unknown category or level.
  static Machine For(std::string_view category, std::string_view level);
};

}  // namespace docc
