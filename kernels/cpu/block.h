// One cache block of a product: packs what the micro-kernels cannot read in place, and runs them.

#ifndef KERNELS_CPU_BLOCK_H_
#define KERNELS_CPU_BLOCK_H_

#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/plan.h"
#include "kernels/cpu/workspace.h"

namespace docc::kernels {

// `p` is not empty, and no larger than the block of a plan with this path.
template <typename T>
void ComputeBlock(const KernelSet<T>& kernels, Path path, Product<T> p, Workspace& workspace);

}  // namespace docc::kernels

#endif  // KERNELS_CPU_BLOCK_H_
