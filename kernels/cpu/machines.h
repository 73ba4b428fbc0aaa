// The register and cache geometry for each instruction set.

#ifndef KERNELS_CPU_MACHINES_H_
#define KERNELS_CPU_MACHINES_H_

#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

struct Machine {
  int vector_bytes;
  // A tile takes tile_rows * tile_vectors registers for sums, tile_vectors for b and one for a.
  int tile_rows;
  int tile_vectors;
  Blocking f32;
  Blocking f64;
};

// Blocks of b fill about half of the smallest L2 that is common with the instruction set.
inline constexpr Machine kPortableMachine = {16, 4, 2, {256, 256}, {256, 128}};
inline constexpr Machine kAvx2Machine = {32, 6, 2, {256, 256}, {256, 128}};
inline constexpr Machine kAvx512Machine = {64, 6, 4, {512, 256}, {256, 256}};

}  // namespace docc::kernels

#endif  // KERNELS_CPU_MACHINES_H_
