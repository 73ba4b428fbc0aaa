#pragma once

#include "compiler/ir/facts.h"

namespace docc {

// Puts index arithmetic in normal form, and decides the comparisons, minima, maxima and
// remainders that the facts settle.
Expr Simplify(const Expr& e, const Facts& facts);

// Whether a value is small integer arithmetic or one comparison: better repeated than named.
bool IsWorthCopying(const Expr& value);

}  // namespace docc
