// NumPy arrays that own a block of the runtime's, as others own what NumPy has allocated.
#pragma once

#include "compiler/bindings/numpy.h"

namespace docc::bindings {

// Makes the array own the block at which its data starts. Until it lets go, it is the block's
// holder, and must be the base of every other array over that block.
void GiveBlock(PyArrayObject* array);

}  // namespace docc::bindings
