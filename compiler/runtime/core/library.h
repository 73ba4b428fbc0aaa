// Loads a generated library.
#pragma once

#include <string>

#include "compiler/runtime/core/abi.h"

namespace docc::runtime {

using Entry = int (*)(docc_context*, const docc_word* arguments, docc_word* results);

// Lets the libraries that are loaded from now on call docc_`name`. Call it before any is loaded,
// and from one thread.
void ProvideExternal(const std::string& name, docc_external* function);

// The library stays loaded for the rest of the process. The imports that are not the runtime's come
// from `math_library`, which is opened only if there are any. Throws std::runtime_error.
Entry LoadEntry(const std::string& path, const std::string& math_library);

}  // namespace docc::runtime
