#include "compiler/runtime/os/cpu.h"

namespace docc::os {
namespace {

constexpr unsigned kStatusFlags = 0x3f;  // Of the MXCSR register.

bool HasV3() { return __builtin_cpu_supports("x86-64-v3"); }
bool HasV4() { return HasV3() && __builtin_cpu_supports("x86-64-v4"); }

constexpr CpuLevel kLevels[] = {{"baseline", kernels::Isa::kPortable, [] { return true; }},
                                {"avx2", kernels::Isa::kAvx2, HasV3},
                                {"avx512", kernels::Isa::kAvx512, HasV4}};

}  // namespace

std::span<const CpuLevel> CpuLevels() { return kLevels; }
void Pause() { __builtin_ia32_pause(); }
uint64_t FloatMode() { return __builtin_ia32_stmxcsr() & ~kStatusFlags; }

void SetFloatMode(uint64_t mode) {
  __builtin_ia32_ldmxcsr(mode | (__builtin_ia32_stmxcsr() & kStatusFlags));
}

}  // namespace docc::os
