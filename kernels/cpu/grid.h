// The division of c among threads.

#ifndef KERNELS_CPU_GRID_H_
#define KERNELS_CPU_GRID_H_

#include <cstdint>

#include "kernels/cpu/plan.h"
#include "kernels/cpu/product.h"

namespace docc::kernels {

// Each task owns one rectangle of c and packs what it needs, so tasks never wait for each other.
struct Grid {
  int row_parts;
  int col_parts;
};

// How many of `threads` the product repays; at least 1.
int UsefulThreads(const Plan& plan, int threads);

// Cuts c[m,n] into rectangles, none empty, for `threads` threads.
Grid MakeGrid(const Plan& plan, int64_t m, int64_t n, int threads);

// Part `index` of [0, size) cut at multiples of `unit` into `parts` nearly equal parts.
Range EvenPart(int64_t size, int64_t unit, int64_t parts, int64_t index);

}  // namespace docc::kernels

#endif  // KERNELS_CPU_GRID_H_
