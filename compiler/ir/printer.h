// The text form of the IR, which Parse reads back. docs/ir.md describes it.
#pragma once

#include <string>

#include "compiler/ir/stmt.h"

namespace docc {

std::string Print(const Function& function);
std::string Print(const Expr& e);

// Decimal digits; for a finite real, the fewest that give the same value back.
std::string Digits(Wide value);
std::string Digits(double value, Type type);

}  // namespace docc
