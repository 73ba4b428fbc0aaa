// The micro-kernels for any CPU.

#include "kernels/cpu/make_kernels.h"

namespace docc::kernels {

constinit const KernelSets kPortableKernels = MakeKernels<kPortableMachine>();

}  // namespace docc::kernels
