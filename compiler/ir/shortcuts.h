// Shortcuts: cheap formulas for some elementary functions, such as sqrt(a * a + b * b) for hypot.
// They are within 3 ulp wherever their condition, `applies`, holds.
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

// Whether the root of `e` is such a division, a hypot, or a power such as x ** -1.5.
bool HasShortcut(const Expr& e);
// The formula is written in terms of `operands`, which have the values of the operands of `e`.
Shortcut ShortcutFor(const Expr& e, const std::vector<Expr>& operands);

}  // namespace docc
