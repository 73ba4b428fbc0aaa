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

// A block of b fits the L2 that is usual with the instruction set, with room for a and c.
inline constexpr Machine kPortableMachine = {16, 4, 2, {256, 256}, {256, 128}};
inline constexpr Machine kAvx2Machine = {32, 6, 2, {384, 256}, {192, 256}};
inline constexpr Machine kAvx512Machine = {64, 6, 4, {512, 256}, {256, 256}};

}  // namespace docc::kernels

#endif  // KERNELS_CPU_MACHINES_H_
