// The commonest elementary functions, as inline formulas on vectors. A library call would spill
// every vector register, and keep the CPU from overlapping the loop's iterations.
#pragma once

#include <optional>
#include <string>

#include "compiler/codegen/c/simd.h"

namespace docc {

// C statements, and the expression for the result. They call the operands `a` and `b`.
struct InlineFormula {
  std::string statements;
  std::string value;
  // A mask of the lanes in which the value is right. Empty if it is right for all operands.
  std::string applies;
};

// The formula, if any, for the root operation of `e`. The CPU must have fused multiply-adds. The
// error is within 3 ulp, or with `approximate`, a relative 1e-7 in f64 and 1e-4 in f32.
std::optional<InlineFormula> FindInlineFormula(const Expr& e, Simd& simd, bool approximate);

}  // namespace docc
