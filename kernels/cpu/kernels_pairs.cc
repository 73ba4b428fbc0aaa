// The micro-kernels for AVX-512 with bf16 instructions.

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/cpu/make_kernels.h"

namespace docc::kernels {

#ifdef __x86_64__
namespace {

// Each float of an operand holds two bf16, and the products of both are added.
struct PairTerms {
  template <typename V>
  [[gnu::always_inline]] static V Add(V sum, float a, V b) {
    if constexpr (sizeof(V) < 16) {
      Vector<float, 4> wide_sum = {}, wide_b = {};
      __builtin_memcpy(&wide_sum, &sum, sizeof(V));
      __builtin_memcpy(&wide_b, &b, sizeof(V));
      wide_sum = Add(wide_sum, a, wide_b);
      __builtin_memcpy(&sum, &wide_sum, sizeof(V));
    } else if constexpr (sizeof(V) == 16) {
      sum = _mm_dpbf16_ps(sum, (__m128bh)_mm_set1_ps(a), (__m128bh)b);
    } else if constexpr (sizeof(V) == 32) {
      sum = _mm256_dpbf16_ps(sum, (__m256bh)_mm256_set1_ps(a), (__m256bh)b);
    } else {
      // With inline assembly in its place, gcc keeps a full tile's sums on the stack.
      sum = _mm512_dpbf16_ps(sum, (__m512bh)_mm512_set1_ps(a), (__m512bh)b);
    }
    return sum;
  }
};

}  // namespace

constinit const KernelSet<float> kAvx512PairKernels =
    MakeTileKernels<float, kAvx512Machine, PairTerms>();
#endif

}  // namespace docc::kernels
