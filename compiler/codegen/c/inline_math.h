// The commonest elementary functions, written out for vectors. A call would spill every register,
// and keep the loop's iterations from overlapping.
#pragma once

#include <optional>
#include <string>

#include "compiler/codegen/c/simd.h"

namespace docc {

// C over the operands a and b.
struct InlineFormula {
  std::string statements;
  std::string value;
  // A mask of the lanes for which the value is right. Empty if that is all.
  std::string applies;
};

// For the operation at the top of `e`, on a machine with fused multiply-adds. It is within 3 ulp,
// or with `approximate`, within 1e-7 of its value in f64 and 1e-4 in f32.
std::optional<InlineFormula> FindInlineFormula(const Expr& e, Simd& simd, bool approximate);

}  // namespace docc
