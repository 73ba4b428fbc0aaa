// All that differs between the kernels for one vendor's GPUs and another's.
#pragma once

#include <string>

namespace docc {

// Defines SHUFFLE, SHUFFLE_UP, SHUFFLE_DOWN and SYNC_WARP. One text serves all vendors, and the
// preprocessor picks the definitions.
std::string WarpMacros();

}  // namespace docc
