// The register-tile micro-kernel, for every height and width up to a machine's full tile.

#ifndef KERNELS_CPU_TILE_KERNEL_H_
#define KERNELS_CPU_TILE_KERNEL_H_

#include <cstdint>

#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/simd.h"

namespace docc::kernels {
namespace {

struct PlainTerms {
  template <typename V, typename T>
  [[gnu::always_inline]] static V Add(V sum, T a, V b) {
    return sum + a * b;
  }
};

// Computes kRows x cols of c, with the depth, strides and scaling of `p`.
//
// The last vector ends at column `cols`, overlapping the one before it if need be. A ragged tile
// thus needs no masks or padding, and touches nothing outside the operands.
template <typename T, int kRows, int kVectors, int kLanes, typename Terms, bool kLooksAhead = false>
[[gnu::noinline]] void Tile(const Product<T>& p, const T* a, const T* b, T* c, int64_t cols) {
  using V = Vector<T, kLanes>;
  int64_t offset[kVectors];
  DOCC_UNROLL
  for (int v = 0; v < kVectors; ++v) offset[v] = v * kLanes;
  if (kVectors > 1) offset[kVectors - 1] = cols - kLanes;

  V sum[kRows][kVectors];
  DOCC_UNROLL
  for (int r = 0; r < kRows; ++r) {
    DOCC_UNROLL
    for (int v = 0; v < kVectors; ++v) sum[r][v] = V{};
  }

  const int64_t a_row_stride = p.a.row_stride;
  const int64_t a_col_stride = p.a.col_stride;
  const int64_t b_row_stride = p.b.row_stride;
  int64_t left = p.k;
  auto [ahead, step] = kLooksAhead ? *p.ahead : Lookahead{};
  do {
    if constexpr (kLooksAhead) __builtin_prefetch(reinterpret_cast<void*>(ahead += step), 0, 2);
    V b_row[kVectors];
    DOCC_UNROLL
    for (int v = 0; v < kVectors; ++v) b_row[v] = Load<kLanes>(b + offset[v]);
    DOCC_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const T scale = a[r * a_row_stride];
      DOCC_UNROLL
      for (int v = 0; v < kVectors; ++v) sum[r][v] = Terms::Add(sum[r][v], scale, b_row[v]);
    }
    a += a_col_stride;
    b += b_row_stride;
  } while (--left > 0);
  if constexpr (kLooksAhead) p.ahead->address = ahead;

  const T alpha = p.alpha;
  const bool accumulate = p.accumulate;
  const int64_t c_row_stride = p.c.row_stride;
  DOCC_UNROLL
  for (int r = 0; r < kRows; ++r, c += c_row_stride) {
    // The whole row is loaded before any of it is stored, because its vectors may overlap.
    V old[kVectors];
    DOCC_UNROLL
    for (int v = 0; v < kVectors; ++v) old[v] = accumulate ? Load<kLanes>(c + offset[v]) : V{};
    DOCC_UNROLL
    for (int v = 0; v < kVectors; ++v) Store<kLanes>(c + offset[v], alpha * sum[r][v] + old[v]);
  }
}

// The instantiation of Tile for each height and width.
template <typename T, int kRows, int kVectors, int kLanes, typename Terms>
class TileTable {
 public:
  using Function = void (*)(const Product<T>&, const T*, const T*, T*, int64_t);

  constexpr TileTable() { Fill<kRows>(); }

  Function Get(int64_t rows, int64_t cols) const { return tiles_[rows - 1][cols - 1]; }

 private:
  template <int kHeight>
  constexpr void Fill() {
    for (int cols = 1; cols <= kVectors * kLanes; ++cols) {
      tiles_[kHeight - 1][cols - 1] = Choose<kHeight, kVectors, kLanes>(cols);
    }
    if constexpr (kHeight > 1) Fill<kHeight - 1>();
  }

  // Takes as few vectors as cover `cols`; below one vector, two narrower ones.
  template <int kHeight, int kCount, int kWidth>
  static constexpr Function Choose(int cols) {
    if constexpr (kCount > 1) {
      if (cols <= (kCount - 1) * kWidth) return Choose<kHeight, kCount - 1, kWidth>(cols);
    } else if constexpr (kWidth > 1) {
      if (cols < kWidth) return ChooseNarrow<kHeight, kWidth / 2>(cols);
    }
    return &Tile<T, kHeight, kCount, kWidth, Terms>;
  }

  template <int kHeight, int kWidth>
  static constexpr Function ChooseNarrow(int cols) {
    if constexpr (kWidth == 1) {
      return &Tile<T, kHeight, 1, 1, Terms>;
    } else {
      return cols >= kWidth ? &Tile<T, kHeight, 2, kWidth, Terms>
                            : ChooseNarrow<kHeight, kWidth / 2>(cols);
    }
  }

  Function tiles_[kRows][kVectors * kLanes] = {};
};

template <typename T, int kRows, int kVectors, int kLanes, typename Terms>
constexpr TileTable<T, kRows, kVectors, kLanes, Terms> kTiles;

// Prefetches columns [begin, end) of `rows` contiguous rows into L2.
template <typename T>
[[gnu::always_inline]] inline void Prefetch(const T* data, int64_t row_stride, int64_t rows,
                                            int64_t begin, int64_t end) {
  for (int64_t j = begin; j < end; j += kCacheLineBytes / sizeof(T)) {
    for (int64_t r = 0; r < rows; ++r) __builtin_prefetch(data + r * row_stride + j, 0, 2);
  }
}

// KernelSet::multiply_far, with kPrefetch.
template <typename T, int kRows, int kVectors, int kLanes, typename Terms, bool kPrefetch>
[[gnu::noinline]] void MultiplyTiles(const Product<T>& p, int64_t panel_stride) {
  constexpr int kCols = kVectors * kLanes;
  // Each tile fetches its share of the next strip of a, in whole cache lines.
  constexpr int kLine = kCacheLineBytes / sizeof(T);
  const int64_t share = kPrefetch ? (p.k * kCols / p.n + kLine) / kLine * kLine : 0;
  for (int64_t i = 0; i < p.m; i += kRows) {
    const int64_t rows = Min(kRows, p.m - i);
    const T* a = p.a.data + i * p.a.row_stride;
    const T* b = p.b.data;
    T* c = p.c.data + i * p.c.row_stride;
    const int64_t next_rows = p.a.col_stride == 1 ? Min(kRows, p.m - i - rows) : 0;
    for (int64_t j = 0, l = 0; j < p.n; j += kCols, l += share, b += panel_stride) {
      const int64_t cols = Min(kCols, p.n - j);
      if constexpr (kPrefetch) {
        // This ends at the last column; the tile before covers the line of an unaligned first one.
        Prefetch(c, p.c.row_stride, rows, j + (cols - 1) % kLine, j + cols);
        if (next_rows > 0) {
          Prefetch(a + kRows * p.a.row_stride, p.a.row_stride, next_rows, l, Min(l + share, p.k));
        }
      }
      if (p.ahead && rows == kRows && cols == kCols) {
        Tile<T, kRows, kVectors, kLanes, Terms, true>(p, a, b, c + j, cols);
      } else {
        kTiles<T, kRows, kVectors, kLanes, Terms>.Get(rows, cols)(p, a, b, c + j, cols);
      }
    }
  }
}

// KernelSet::multiply. A single tile skips the setting up of the loops, which would rival its cost.
template <typename T, int kRows, int kVectors, int kLanes, typename Terms>
void Multiply(const Product<T>& p, int64_t panel_stride) {
  if (p.m <= kRows && p.n <= kVectors * kLanes) {
    kTiles<T, kRows, kVectors, kLanes, Terms>.Get(p.m, p.n)(p, p.a.data, p.b.data, p.c.data, p.n);
  } else {
    MultiplyTiles<T, kRows, kVectors, kLanes, Terms, false>(p, panel_stride);
  }
}

}  // namespace
}  // namespace docc::kernels

#endif  // KERNELS_CPU_TILE_KERNEL_H_
