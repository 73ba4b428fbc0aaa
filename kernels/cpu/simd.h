// Generic vectors for the micro-kernels.
//
// Each instruction set compiles the micro-kernels with its own flags. They live in an unnamed
// namespace and call no inline function from outside it, not even std::min, so the linker has no
// copies to merge and cannot give one instruction set the code of another.

#ifndef KERNELS_CPU_SIMD_H_
#define KERNELS_CPU_SIMD_H_

#include <cstdint>

// Unrolls a loop with a constant count early enough for its arrays to become registers.
#define DOCC_UNROLL _Pragma("GCC unroll 16")

namespace docc::kernels {
namespace {

template <typename T, int kLanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
  typedef T Unaligned __attribute__((vector_size(kLanes * sizeof(T)), aligned(1)));
};

template <typename T>
struct VectorOf<T, 1> {
  using Type = T;
  using Unaligned = T;
};

template <typename T, int kLanes>
using Vector = typename VectorOf<T, kLanes>::Type;

template <int kLanes, typename T>
[[gnu::always_inline]] inline Vector<T, kLanes> Load(const T* from) {
  return *reinterpret_cast<const typename VectorOf<T, kLanes>::Unaligned*>(from);
}

template <int kLanes, typename T>
[[gnu::always_inline]] inline void Store(T* to, Vector<T, kLanes> value) {
  *reinterpret_cast<typename VectorOf<T, kLanes>::Unaligned*>(to) = value;
}

template <int kLanes, typename T>
[[gnu::always_inline]] inline T SumLanes(Vector<T, kLanes> value) {
  if constexpr (kLanes == 1) {
    return value;
  } else {
    Vector<T, kLanes / 2> halves[2];
    __builtin_memcpy(halves, &value, sizeof(value));
    return SumLanes<kLanes / 2, T>(halves[0] + halves[1]);
  }
}

constexpr int64_t Min(int64_t x, int64_t y) { return x < y ? x : y; }

}  // namespace
}  // namespace docc::kernels

#endif  // KERNELS_CPU_SIMD_H_
