#pragma once

#include "compiler/ir/facts.h"

namespace docc {

// Puts index arithmetic in normal form, and folds the comparisons, minima, maxima and remainders
// whose outcome follows from the facts.
Expr Simplify(const Expr& e, const Facts& facts);

// Whether a value is small integer arithmetic or one comparison, and so worth copying to each use.
bool IsWorthCopying(const Expr& value);

}  // namespace docc
