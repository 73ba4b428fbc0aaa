// What the scheduler knows of the machine.
#pragma once

#include <cstdint>
#include <string_view>

namespace docc {

enum class CpuLevel { kBaseline, kAvx2, kAvx512 };

// The bytes of each data cache that one core sees. Zero stands for unknown.
struct Caches {
  int64_t l1 = 0;
  int64_t l2 = 0;
  int64_t l3 = 0;
};

struct Machine {
  CpuLevel level;
  int vector_bytes;
  // The vector registers that may hold running totals.
  int accumulators;
  bool has_fma;
  // Independent vectors or rows in flight, which hide latency at a price in code size.
  int max_unroll;
  // Estimated cycles below which a loop is not worth waking other threads for.
  int64_t parallel_min_work;
  // Operations in a loop body beyond which fusing more into it stops.
  int64_t fusion_max_size;
  Caches caches;

  // Throws InvalidInput for an unknown category or level.
  static Machine For(std::string_view category, std::string_view level, const Caches& detected);
};

}  // namespace docc
