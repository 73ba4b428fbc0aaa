// Interval arithmetic: the bounds that every integer expression carries.
#pragma once

#include <vector>

#include "compiler/ir/expr.h"

namespace docc {

// Bounds on the result of an operation, from those of its operands.
Interval RangeOf(Op op, Type type, const std::vector<Expr>& args);

// Bounds on a negation, sum, difference or product before it is wrapped into its type.
Interval UnwrappedRange(Op op, const std::vector<Expr>& args);

Wide FloorDivide(Wide a, Wide b);

}  // namespace docc
