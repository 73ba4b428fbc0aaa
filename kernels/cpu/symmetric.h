// Products of a matrix with its own transpose, of which half is enough.

#ifndef KERNELS_CPU_SYMMETRIC_H_
#define KERNELS_CPU_SYMMETRIC_H_

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

// Whether `p` overwrites c with a @ a', and is large enough to gain from that.
template <typename T>
bool IsWorthHalving(const Product<T>& p);

// Has the contract of Gemm, for such a product.
template <typename T>
GemmStatus ComputeSymmetric(const KernelSet<T>& kernels, const Threads& threads,
                            const Product<T>& p, const Epilogue& epilogue);

}  // namespace docc::kernels

#endif  // KERNELS_CPU_SYMMETRIC_H_
