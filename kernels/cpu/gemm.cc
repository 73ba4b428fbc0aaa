#include "kernels/cpu/gemm.h"

#include <type_traits>

#include "kernels/cpu/driver.h"
#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/symmetric.h"

namespace docc::kernels {
namespace {

const KernelSets& KernelsFor([[maybe_unused]] Isa isa) {
#ifdef __x86_64__
  if (isa == Isa::kAvx512) return kAvx512Kernels;
  if (isa == Isa::kAvx2) return kAvx2Kernels;
#endif
  return kPortableKernels;
}

}  // namespace

template <typename T>
GemmStatus Gemm(Isa isa, const Threads& threads, int64_t m, int64_t n, int64_t k, T alpha,
                Matrix<const T> a, Matrix<const T> b, bool accumulate, Matrix<T> c,
                const Epilogue& epilogue) {
  const Product<T> product = {m, n, k, alpha, a, b, accumulate, c};
  auto compute = [&](const KernelSet<T>& kernels) {
    return IsWorthHalving(product) ? ComputeSymmetric(kernels, threads, product, epilogue)
                                   : Compute(kernels, threads, product, epilogue);
  };
  if constexpr (std::is_same_v<T, float>) {
    return compute(KernelsFor(isa).f32);
  } else {
    return compute(KernelsFor(isa).f64);
  }
}

template GemmStatus Gemm(Isa, const Threads&, int64_t, int64_t, int64_t, float, Matrix<const float>,
                         Matrix<const float>, bool, Matrix<float>, const Epilogue&);
template GemmStatus Gemm(Isa, const Threads&, int64_t, int64_t, int64_t, double,
                         Matrix<const double>, Matrix<const double>, bool, Matrix<double>,
                         const Epilogue&);

}  // namespace docc::kernels
