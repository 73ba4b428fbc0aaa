// Local rewrites that the expression constructors apply. Each keeps every bit of the result, for
// NaN, infinities and signed zeros too.
#pragma once

#include <vector>

#include "compiler/ir/expr.h"

namespace docc {

// A simpler form of the operation, or null.
Expr Fold(Op op, const std::vector<Expr>& args);
Expr FoldCast(Type type, const Expr& value);

}  // namespace docc
