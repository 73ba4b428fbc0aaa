#pragma once

#include "compiler/analysis/regions.h"

namespace docc {

// A function that runs one region of another. Its parameters are the region's surroundings, in the
// order of their fields, and have their names. A slot takes two: an array with all that it may
// refer to, and an offset into that.
Function Extract(const Function& function, const Stmt& region);

}  // namespace docc
