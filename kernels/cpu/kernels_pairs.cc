// The micro-kernels for AVX-512 with bf16 instructions.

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
    } else {
      const auto each = __builtin_bit_cast(int, a) + Vector<int, sizeof(V) / sizeof(int)>{};
      __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(each), "v"(b));
    }
    return sum;
  }
};

}  // namespace

constinit const KernelSet<float> kAvx512PairKernels =
    MakeTileKernels<float, kAvx512Machine, PairTerms>();
#endif

}  // namespace docc::kernels
