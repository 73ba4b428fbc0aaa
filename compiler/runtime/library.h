// Loads a generated library.
#pragma once

#include <string>

#include "compiler/runtime/abi.h"

namespace docc::runtime {

using Entry = int (*)(docc_context*, const docc_word* arguments, docc_word* results);

// The library stays loaded for the rest of the process. Its imports come from `math_library`, which
// is opened only if it has any. Throws std::runtime_error.
Entry LoadEntry(const std::string& path, const std::string& math_library);

}  // namespace docc::runtime
