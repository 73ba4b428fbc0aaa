// The micro-kernels for AVX2 with FMA.

#include "kernels/cpu/make_kernels.h"

namespace docc::kernels {

#ifdef __x86_64__
constinit const KernelSets kAvx2Kernels = MakeKernels<kAvx2Machine>();
#endif

}  // namespace docc::kernels
