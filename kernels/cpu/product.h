// Views of a product, for the drivers.

#ifndef KERNELS_CPU_PRODUCT_H_
#define KERNELS_CPU_PRODUCT_H_

#include <cstdint>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

constexpr int64_t CeilDiv(int64_t x, int64_t y) { return (x + y - 1) / y; }

template <typename T>
T* At(const Matrix<T>& x, int64_t row, int64_t col) {
  return x.data + row * x.row_stride + col * x.col_stride;
}

template <typename T>
Matrix<T> Transposed(const Matrix<T>& x) {
  return {x.data, x.col_stride, x.row_stride};
}

template <typename T>
bool IsPanel(const Matrix<const T>& b) {
  return b.col_stride == 1 && b.row_stride * sizeof(T) == kPanelBytes &&
         reinterpret_cast<uintptr_t>(b.data) % kCacheLineBytes == 0;
}

// The same work, as c' = b' @ a'.
template <typename T>
Product<T> Transposed(const Product<T>& p) {
  return {p.n, p.m, p.k, p.alpha, Transposed(p.b), Transposed(p.a), p.accumulate, Transposed(p.c)};
}

// The terms `depth` of a block of c. Terms after the first add to what the earlier ones left.
template <typename T>
Product<T> Part(const Product<T>& p, Range rows, Range cols, Range depth) {
  return {rows.size,
          cols.size,
          depth.size,
          p.alpha,
          {At(p.a, rows.begin, depth.begin), p.a.row_stride, p.a.col_stride},
          {At(p.b, depth.begin, cols.begin), p.b.row_stride, p.b.col_stride},
          p.accumulate || depth.begin > 0,
          {At(p.c, rows.begin, cols.begin), p.c.row_stride, p.c.col_stride},
          p.ahead};
}

template <typename From, typename T>
void CopyMatrix(int64_t rows, int64_t cols, const Matrix<From>& from, const Matrix<T>& to) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) *At(to, i, j) = *At(from, i, j);
  }
}

}  // namespace docc::kernels

#endif  // KERNELS_CPU_PRODUCT_H_
