// The C conditions under which checks fail, in the forms that cost least while they do not.
#pragma once

#include <string>

#include "compiler/codegen/c/scalar.h"

namespace docc {

// True where `condition` is false, and marked as unlikely.
std::string FailureTest(const Expr& condition, const ScalarText& text, Unit& unit);

}  // namespace docc
