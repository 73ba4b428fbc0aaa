#pragma once

#include "kernels/common/scheme.h"

namespace docc {

// The arithmetic with which the target's library computes matrix products.
struct ProductPrecision : kernels::Precision {
  // Whether products are computed in the type of their operands.
  bool IsNative() const { return method == DOCC_NATIVE; }
};

}  // namespace docc
