// The text form of the IR, which Parse reads back. docs/ir.md describes it.
#pragma once

#include <string>

#include "compiler/ir/stmt.h"

namespace docc {

std::string Print(const Function& function);
std::string Print(const Module& module);
// Without the names of variables and buffers, and without locations. It is the same for two
// functions that differ only in those.
std::string PrintAnonymous(const Function& function);
std::string Print(const Expr& e);

// Decimal digits; for a finite real, the fewest that give the same value back.
std::string Digits(Wide value);
std::string Digits(double value, Type type);

}  // namespace docc
