// The micro-kernels for AVX-512.

#include "kernels/cpu/make_kernels.h"

namespace docc::kernels {

#ifdef __x86_64__
constinit const KernelSets kAvx512Kernels = MakeKernels<kAvx512Machine>();
#endif

}  // namespace docc::kernels
