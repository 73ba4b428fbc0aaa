// Copies of blocks of the operands in the order in which the tile kernel reads them.

#ifndef KERNELS_CPU_PACK_KERNELS_H_
#define KERNELS_CPU_PACK_KERNELS_H_

#include <cstdint>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/simd.h"

namespace docc::kernels {
namespace {

// Copies kCount elements in vectors of at most kLanes.
template <int kCount, int kLanes, typename T>
[[gnu::always_inline]] inline void Copy(const T* from, T* to) {
  if constexpr (kCount >= kLanes) {
    Store<kLanes>(to, Load<kLanes>(from));
    Copy<kCount - kLanes, kLanes>(from + kLanes, to + kLanes);
  } else if constexpr (kCount > 0) {
    Copy<kCount, kLanes / 2>(from, to);
  }
}

template <typename T>
[[gnu::always_inline]] inline void Transpose4x4(const T* from, int64_t from_stride, T* to,
                                                int64_t to_stride) {
  const auto r0 = Load<4>(from);
  const auto r1 = Load<4>(from + from_stride);
  const auto r2 = Load<4>(from + 2 * from_stride);
  const auto r3 = Load<4>(from + 3 * from_stride);
  const auto even01 = __builtin_shufflevector(r0, r1, 0, 4, 2, 6);
  const auto odd01 = __builtin_shufflevector(r0, r1, 1, 5, 3, 7);
  const auto even23 = __builtin_shufflevector(r2, r3, 0, 4, 2, 6);
  const auto odd23 = __builtin_shufflevector(r2, r3, 1, 5, 3, 7);
  Store<4>(to, __builtin_shufflevector(even01, even23, 0, 1, 4, 5));
  Store<4>(to + to_stride, __builtin_shufflevector(odd01, odd23, 0, 1, 4, 5));
  Store<4>(to + 2 * to_stride, __builtin_shufflevector(even01, even23, 2, 3, 6, 7));
  Store<4>(to + 3 * to_stride, __builtin_shufflevector(odd01, odd23, 2, 3, 6, 7));
}

// Copies from[k,n] to row-major panels of k x kCols.
template <typename T, int kCols, int kLanes>
void PackPanels(int64_t k, int64_t n, const Matrix<const T>& from, T* panels) {
  const auto [data, row_stride, col_stride] = from;
  int64_t j = 0;
  if (col_stride == 1) {
    // A few rows at a time keep both the reads and the writes in runs of whole cache lines.
    constexpr int kRowsAtOnce = 8;
    j = n - n % kCols;
    for (int64_t first = 0; first < k; first += kRowsAtOnce) {
      const int64_t last = Min(first + kRowsAtOnce, k);
      for (int64_t col = 0; col < j; col += kCols) {
        for (int64_t l = first; l < last; ++l) {
          Copy<kCols, kLanes>(data + l * row_stride + col, panels + col * k + l * kCols);
        }
      }
    }
  }
  for (; j < n; j += kCols) {
    const int64_t cols = Min(kCols, n - j);
    const T* source = data + j * col_stride;
    T* panel = panels + j * k;
    int64_t done = 0;
    if constexpr (kLanes >= 4) {
      if (row_stride == 1 && k >= 4) {
        for (; done + 4 <= cols; done += 4) {
          for (int64_t next = 0; next < k; next += 4) {
            const int64_t l = Min(next, k - 4);
            Transpose4x4(source + done * col_stride + l, col_stride, panel + l * kCols + done,
                         kCols);
          }
        }
      }
    }
    if (done == cols) continue;
    for (int64_t l = 0; l < k; ++l) {
      for (int64_t col = done; col < cols; ++col) {
        panel[l * kCols + col] = source[l * row_stride + col * col_stride];
      }
    }
  }
}

// KernelSet::pack_a. A column-major strip of a is a row-major panel of its transpose.
template <typename T, int kRows, int kLanes>
void PackStrips(int64_t m, int64_t k, const Matrix<const T>& a, T* strips) {
  PackPanels<T, kRows, kLanes>(k, m, {a.data, a.col_stride, a.row_stride}, strips);
}

}  // namespace
}  // namespace docc::kernels

#endif  // KERNELS_CPU_PACK_KERNELS_H_
