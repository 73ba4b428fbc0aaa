#pragma once

#include "compiler/analysis/regions.h"

namespace docc {

// func f { ..; region; .. }   =>   func f { param what the region uses; region }
// The parameters are the region's Surroundings, in the order of their fields, and have their names.
// A slot takes two: an array with all that it may refer to, and an offset into that.
Function Extract(const Function& function, const Stmt& region);

}  // namespace docc
