// On a CPU, a Contract statement becomes a call of the matrix library.
#pragma once

#include "compiler/codegen/c/memory.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

void WriteProduct(const Contract& product, Location location, Unit& unit, MemoryText& memory,
                  Code& code);

// The stride, in elements, of one of a product's matrices along an axis.
Expr StrideAlong(const Axis& axis, const Expr& matrix, const Unit& unit);

}  // namespace docc
