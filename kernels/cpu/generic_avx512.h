// The AVX-512 geometry built with no -m flags, so that tests can run it on any CPU.

#ifndef KERNELS_CPU_GENERIC_AVX512_H_
#define KERNELS_CPU_GENERIC_AVX512_H_

#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

extern const KernelSets kGenericAvx512Kernels;

}  // namespace docc::kernels

#endif  // KERNELS_CPU_GENERIC_AVX512_H_
