#pragma once

namespace docc {

// The arithmetic with which the target's library computes matrix products. The compiler only hands
// these numbers on, and kernels/common/digits.h gives their meaning.
struct ProductPrecision {
  int method = 0;
  int count = 0;  // Of bits, slices or moduli, as the method has it.

  // Whether products are computed in the type of their operands.
  bool IsNative() const { return method == 0; }
};

}  // namespace docc
