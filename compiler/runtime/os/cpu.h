// All that the runtime needs of the processor. Each architecture implements it in one file.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/gemm.h"

namespace docc::os {

// A value of the option `cpu_level`, and the matrix kernels that go with it.
struct CpuLevel {
  const char* name;
  kernels::Isa isa;
  bool (*is_supported)();
};
// Lowest first. Exported libraries know a level by its position.
std::span<const CpuLevel> CpuLevels();

// The spin-wait hint, for a loop that watches a variable.
void Pause();

// The calling thread's rounding mode, flushing to zero and exception masks, without status flags.
uint64_t FloatMode();
void SetFloatMode(uint64_t mode);

}  // namespace docc::os
