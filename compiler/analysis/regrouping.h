#pragma once

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace docc {

// Whether a pass may treat a chain of these operations as a reduction, and so change its order. In
// another order, a product of floats might overflow or underflow on the way.
inline bool MayRegroup(Op op, Type type) {
  return IsReduction(op) && !(op == Op::kMul && IsFloat(type));
}

}  // namespace docc
