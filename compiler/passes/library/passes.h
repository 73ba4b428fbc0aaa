// The passes that decide what the matrix library computes.
#pragma once

#include "compiler/passes/options.h"

namespace docc {

// Turns the products that are too small for a call of the library into loops.
Pass InlineShortProducts;
// Turns the nests that are matrix products into Contract statements.
Pass RecognizeContractions;
// Has the library compute, a block of rows at a time, the sums of products that are not a whole
// nest of their own: triangular ones, those of factorizations, and those in the midst of other
// work.
Pass PrecomputeProducts;
// Has a matrix product clear its result, and apply the element-wise work that follows it.
Pass FuseIntoProducts;

}  // namespace docc
