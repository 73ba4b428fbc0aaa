// The values of expressions in one example call.
#pragma once

#include "compiler/ir/walk.h"

namespace docc {

// Starts with the integer parameters of the call, and learns more on the way through the function.
// A loop's counter is taken to be at the middle of its range.
struct Example {
  Substitution values;

  void Learn(const Stmt& stmt);
  std::optional<double> Of(const Expr& e) const;
};

}  // namespace docc
