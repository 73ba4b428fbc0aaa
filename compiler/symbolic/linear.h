// Index expressions as integer combinations of atoms.
#pragma once

#include <map>
#include <optional>

#include "compiler/ir/expr.h"

namespace docc {

// An atom is whatever is not a sum: a variable, a product of atoms, a quotient, a load.
struct Linear {
  std::map<Expr, int64_t, ByStructure> terms;
  int64_t constant = 0;

  // Multiplies sums out. Where a coefficient would overflow, that part stays one atom.
  static Linear Of(const Expr& index);
  Expr ToExpr() const;
};

// The same value in a normal form, so that `n - 1 + 2` and `1 + n` come out alike. Only sums and
// products at the top are touched, and only if no regrouping of them can overflow.
Expr Canonical(const Expr& e);

// `a - b`, if that is a constant.
std::optional<int64_t> ConstantDifference(const Expr& a, const Expr& b);

// How much `index` grows when `var` grows by one, if that is the same everywhere. Else null.
Expr Slope(const Expr& index, const Var& var);

}  // namespace docc
