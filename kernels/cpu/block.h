// One cache block of a product: packs what the micro-kernels cannot read in place, and runs them.

#ifndef KERNELS_CPU_BLOCK_H_
#define KERNELS_CPU_BLOCK_H_

#include <functional>

#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/plan.h"
#include "kernels/cpu/workspace.h"

namespace docc::kernels {

// Hears of each run of rows of c that a block has finished with. May be empty.
using RowsDone = std::function<void(Range rows)>;

// `p` is not empty, and no larger than the block of a plan with this path.
template <typename T>
void ComputeBlock(const KernelSet<T>& kernels, Path path, Product<T> p, Workspace& workspace,
                  const RowsDone& done);

}  // namespace docc::kernels

#endif  // KERNELS_CPU_BLOCK_H_
