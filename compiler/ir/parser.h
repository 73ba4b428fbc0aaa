#pragma once

#include <string_view>

#include "compiler/ir/stmt.h"

namespace docc {

// Reads and verifies what Print writes. Throws InvalidInput with the line of the problem.
Module ParseModule(std::string_view text);
// For a module that is one function.
Function Parse(std::string_view text);

}  // namespace docc
