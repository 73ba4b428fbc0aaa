// The call of the matrix library for a Contract on a CPU.
#pragma once

#include "compiler/codegen/c/memory.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

void WriteProduct(const Contract& product, Location location, Unit& unit, MemoryText& memory,
                  Code& code);

// The elements by which a matrix of a product moves along an axis.
Expr StrideAlong(const Axis& axis, const Expr& matrix, const Unit& unit);

}  // namespace docc
