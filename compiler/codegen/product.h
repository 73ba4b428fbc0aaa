#pragma once

#include "compiler/analysis/matmul.h"
#include "compiler/codegen/memory.h"
#include "compiler/codegen/unit.h"

namespace docc {

// Writes the library call for a nest that is this product.
void WriteProduct(const Stmt& nest, const MatrixProduct& product, Unit& unit, MemoryText& memory,
                  Code& code);

}  // namespace docc
