// Elementary functions that a few basic operations give to within 3 ulp, for ordinary operands.
#pragma once

#include <vector>

#include "compiler/ir/expr.h"

namespace docc {

struct Shortcut {
  Expr applies;
  Expr value;
};

// Whether `e` is the floored quotient or a remainder of floats. Their shortcuts are exact.
bool IsFloatDivision(const Expr& e);

// For the operation at the top of `e`: one of those, a hypotenuse, or a power such as x ** -1.5.
bool HasShortcut(const Expr& e);
// `operands` stand for those of `e`.
Shortcut ShortcutFor(const Expr& e, const std::vector<Expr>& operands);

}  // namespace docc
