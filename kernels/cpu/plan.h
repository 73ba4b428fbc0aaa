// The choice of kernel and blocks for a product.

#ifndef KERNELS_CPU_PLAN_H_
#define KERNELS_CPU_PLAN_H_

#include <cstdint>

#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

enum class Path {
  kTiles,       // Register tiles.
  kStreamed,    // Register tiles over a few rows of c, which read a large b once, where it lies.
  kDots,        // Few columns of c, and a has contiguous rows.
  kScaledRows,  // Few rows of c, and b has contiguous rows.
};

// A plan fixes the order of every sum, so it must not depend on the number of threads.
struct Plan {
  Path path;
  bool transpose;  // The rest of the plan is for the transposed product.
  // c is cut only at multiples of these, so each element meets the same code however it is cut.
  int64_t row_unit;
  int64_t col_unit;
  // The largest block, in whole units.
  int64_t block_rows;
  int64_t block_cols;
  int64_t block_depth;
  // How many ranges of k are summed apart, to give threads work when c is small.
  int depth_parts;
  // A rough time on one core.
  double cycles;
};

// `p` is not empty.
template <typename T>
Plan MakePlan(const KernelSet<T>& kernels, const Product<T>& p);

}  // namespace docc::kernels

#endif  // KERNELS_CPU_PLAN_H_
