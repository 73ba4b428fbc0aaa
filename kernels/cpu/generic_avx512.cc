#include "kernels/cpu/generic_avx512.h"

#include "kernels/cpu/make_kernels.h"

namespace docc::kernels {

constinit const KernelSets kGenericAvx512Kernels = MakeKernels<kAvx512Machine>();

}  // namespace docc::kernels
