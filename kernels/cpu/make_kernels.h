// Instantiates every micro-kernel for one machine, with the flags of the including file.

#ifndef KERNELS_CPU_MAKE_KERNELS_H_
#define KERNELS_CPU_MAKE_KERNELS_H_

#include "kernels/cpu/kernel_set.h"
#include "kernels/cpu/machines.h"
#include "kernels/cpu/pack_kernels.h"
#include "kernels/cpu/tile_kernel.h"
#include "kernels/cpu/vector_kernels.h"

namespace docc::kernels {
namespace {

template <typename T, const Machine& kMachine, typename Terms>
constexpr KernelSet<T> MakeTileKernels() {
  constexpr Blocking kBlocking = sizeof(T) == sizeof(float) ? kMachine.f32 : kMachine.f64;
  constexpr int kLanes = kMachine.vector_bytes / sizeof(T);
  constexpr int kRows = kMachine.tile_rows;
  constexpr int kCols = kMachine.tile_vectors * kLanes;
  static_assert(kRows <= kMaxTileRows && kCols <= kMaxTileCols);
  static_assert(kBlocking.depth % kDepthUnit == 0 && kBlocking.cols % kCols == 0);
  static_assert(kBlocking.depth * kBlocking.cols * sizeof(T) <= kMaxBlockBytes);
  static_assert(kBlocking.depth * sizeof(T) <= kMaxBlockDepthBytes);
  static_assert(kBlocking.cols * sizeof(T) <= kMaxBlockRowBytes);
  return {
      .lanes = kLanes,
      .tile_rows = kRows,
      .tile_cols = kCols,
      .blocking = kBlocking,
      .multiply = &Multiply<T, kRows, kMachine.tile_vectors, kLanes, Terms>,
      .multiply_far = &MultiplyTiles<T, kRows, kMachine.tile_vectors, kLanes, Terms, true>,
      .pack_b = &PackPanels<T, kCols, kLanes>,
      .pack_a = &PackStrips<T, kRows, kLanes>,
      .dots = nullptr,
      .scaled_rows = nullptr,
  };
}

template <typename T, const Machine& kMachine>
constexpr KernelSet<T> MakeKernelSet() {
  KernelSet<T> set = MakeTileKernels<T, kMachine, PlainTerms>();
  set.dots = &Dots<T, kMachine.vector_bytes / sizeof(T)>;
  set.scaled_rows = &ScaledRows<T, kMachine.vector_bytes / sizeof(T)>;
  return set;
}

template <const Machine& kMachine>
constexpr KernelSets MakeKernels() {
  return {MakeKernelSet<float, kMachine>(), MakeKernelSet<double, kMachine>()};
}

}  // namespace
}  // namespace docc::kernels

#endif  // KERNELS_CPU_MAKE_KERNELS_H_
