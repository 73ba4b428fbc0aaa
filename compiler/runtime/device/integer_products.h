// Products of floats on a GPU's int8 units.
#pragma once

#include "compiler/runtime/device/abi.h"
#include "compiler/runtime/device/stream.h"

namespace docc::runtime::gpu {

// The module has the kernels of kernels/portable/integer_product.h. No size is zero, and the
// addresses are on the device.
void MultiplyOnIntegers(const Stream& stream, Module& module, const docc_products& products);

}  // namespace docc::runtime::gpu
