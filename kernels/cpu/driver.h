// Runs a product on one set of micro-kernels.

#ifndef KERNELS_CPU_DRIVER_H_
#define KERNELS_CPU_DRIVER_H_

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

// Has the contract of Gemm.
template <typename T>
GemmStatus Compute(const KernelSet<T>& kernels, const Threads& threads, const Product<T>& p,
                   const Epilogue& epilogue = {});

}  // namespace docc::kernels

#endif  // KERNELS_CPU_DRIVER_H_
