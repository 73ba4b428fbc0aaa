// Micro-kernels for matrix-vector shapes, which read the matrix once, in memory order.

#ifndef KERNELS_CPU_VECTOR_KERNELS_H_
#define KERNELS_CPU_VECTOR_KERNELS_H_

#include <cstdint>

#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/simd.h"

namespace docc::kernels {
namespace {

// The width that takes over what is left by a loop in vectors of `lanes`.
constexpr int Narrower(int lanes) { return lanes > 4 ? 4 : 1; }

// Adds to total[r] the dot product of x and row r of a over [l, k), in ever narrower vectors.
template <typename T, int kRows, int kVectors, int kLanes>
[[gnu::always_inline]] inline void AddDots(const T* a, int64_t row_stride, const T* x, int64_t l,
                                           int64_t k, T* total) {
  constexpr int kStep = kVectors * kLanes;
  if (l + kStep <= k) {
    Vector<T, kLanes> sum[kRows][kVectors] = {};
    for (; l + kStep <= k; l += kStep) {
      DOCC_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto factor = Load<kLanes>(x + l + v * kLanes);
        DOCC_UNROLL
        for (int r = 0; r < kRows; ++r) {
          sum[r][v] += factor * Load<kLanes>(a + r * row_stride + l + v * kLanes);
        }
      }
    }
    DOCC_UNROLL
    for (int r = 0; r < kRows; ++r) {
      DOCC_UNROLL
      for (int v = 1; v < kVectors; ++v) sum[r][0] += sum[r][v];
      total[r] += SumLanes<kLanes, T>(sum[r][0]);
    }
  }
  if constexpr (kStep > 1) {
    constexpr int kNextLanes = kVectors > 1 ? kLanes : Narrower(kLanes);
    if (l < k) AddDots<T, kRows, 1, kNextLanes>(a, row_stride, x, l, k, total);
  }
}

// Computes rows [i, i + kRows) of c.
template <typename T, int kRows, int kVectors, int kLanes>
void DotRows(const Product<T>& p, int64_t i) {
  for (int64_t j = 0; j < p.n; ++j) {
    T total[kRows] = {};
    AddDots<T, kRows, kVectors, kLanes>(p.a.data + i * p.a.row_stride, p.a.row_stride,
                                        p.b.data + j * p.b.col_stride, 0, p.k, total);
    DOCC_UNROLL
    for (int r = 0; r < kRows; ++r) {
      T& c = p.c.data[(i + r) * p.c.row_stride + j * p.c.col_stride];
      c = p.alpha * total[r] + (p.accumulate ? c : T{0});
    }
  }
}

// KernelSet::dots.
template <typename T, int kLanes>
void Dots(const Product<T>& p) {
  int64_t i = 0;
  for (; i + 4 <= p.m; i += 4) DotRows<T, 4, 2, kLanes>(p, i);
  for (; i < p.m; ++i) DotRows<T, 1, 4, kLanes>(p, i);
}

// Sets c[j, n) from kDepth rows of b, in ever narrower vectors.
template <typename T, int kDepth, int kLanes>
[[gnu::always_inline]] inline void AddRows(const T* scale, const T* b, int64_t row_stride, T alpha,
                                           bool accumulate, T* c, int64_t j, int64_t n) {
  using V = Vector<T, kLanes>;
  for (; j + kLanes <= n; j += kLanes) {
    V sum = scale[0] * Load<kLanes>(b + j);
    DOCC_UNROLL
    for (int l = 1; l < kDepth; ++l) sum += scale[l] * Load<kLanes>(b + l * row_stride + j);
    Store<kLanes>(c + j, alpha * sum + (accumulate ? Load<kLanes>(c + j) : V{}));
  }
  if constexpr (kLanes > 1) {
    AddRows<T, kDepth, Narrower(kLanes)>(scale, b, row_stride, alpha, accumulate, c, j, n);
  }
}

// Adds the terms of rows [l, k) of b to c, kDepth rows at a time and then fewer.
template <typename T, int kDepth, int kLanes>
void ScaledRowsFrom(const Product<T>& p, int64_t l) {
  for (; l + kDepth <= p.k; l += kDepth) {
    for (int64_t i = 0; i < p.m; ++i) {
      T scale[kDepth];
      DOCC_UNROLL
      for (int d = 0; d < kDepth; ++d) {
        scale[d] = p.a.data[i * p.a.row_stride + (l + d) * p.a.col_stride];
      }
      AddRows<T, kDepth, kLanes>(scale, p.b.data + l * p.b.row_stride, p.b.row_stride, p.alpha,
                                 p.accumulate || l > 0, p.c.data + i * p.c.row_stride, 0, p.n);
    }
  }
  if constexpr (kDepth > 1) ScaledRowsFrom<T, kDepth / 2, kLanes>(p, l);
}

// KernelSet::scaled_rows.
template <typename T, int kLanes>
void ScaledRows(const Product<T>& p) {
  ScaledRowsFrom<T, 8, kLanes>(p, 0);
}

}  // namespace
}  // namespace docc::kernels

#endif  // KERNELS_CPU_VECTOR_KERNELS_H_
