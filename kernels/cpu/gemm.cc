#include "kernels/cpu/gemm.h"

namespace docc::kernels {

template <typename T>
GemmStatus Gemm(Isa, const Threads& threads, int64_t m, int64_t n, int64_t k, T alpha,
                Matrix<const T> a, Matrix<const T> b, bool accumulate, Matrix<T> c) {
  for (int64_t i = 0; i < m; ++i) {
    if (threads.cancelled != nullptr && threads.cancelled(threads.context)) {
      return GemmStatus::kCancelled;
    }
    for (int64_t j = 0; j < n; ++j) {
      T sum = 0;
      for (int64_t l = 0; l < k; ++l) {
        sum += a.data[i * a.row_stride + l * a.col_stride] *
               b.data[l * b.row_stride + j * b.col_stride];
      }
      T& out = c.data[i * c.row_stride + j * c.col_stride];
      out = alpha * sum + (accumulate ? out : T{0});
    }
  }
  return GemmStatus::kOk;
}

template GemmStatus Gemm(Isa, const Threads&, int64_t, int64_t, int64_t, float, Matrix<const float>,
                         Matrix<const float>, bool, Matrix<float>);
template GemmStatus Gemm(Isa, const Threads&, int64_t, int64_t, int64_t, double,
                         Matrix<const double>, Matrix<const double>, bool, Matrix<double>);

}  // namespace docc::kernels
