#pragma once

#include <string>

#include "compiler/codegen/c/unit.h"

namespace docc {

// Defines the kernel for batches of products at any strides, and returns its name. Its arguments
// are those that Queue::Multiply gives.
std::string ProductKernel(Type operands, Unit& unit);

}  // namespace docc
