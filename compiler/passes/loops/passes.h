// The passes that reorder, join and split loops, and shrink their memory, on any target.
#pragma once

#include "compiler/passes/options.h"

namespace docc {

// Unrolls short loops of known length.
Pass UnrollShortLoops;
// Splits off the part of a triangular nest that a block of rows can do independently.
Pass SplitTriangles;
// Reorders and splits loops so that the innermost walks along memory.
Pass OrderLoops;
// Computes cheap temporaries where they are read.
Pass InlineProducers;
// Moves the inner loops that compute the same in every iteration in front of their loop.
Pass HoistLoops;
// Joins loops that share an array, so that it is used while it is in the cache.
Pass FuseLoops;
// Moves each allocation as deep into loops as it can go, and makes it as small.
Pass ShrinkTemporaries;
// Lets an element-wise result overwrite an operand that is not needed again.
Pass ReuseBuffers;
// Gives an innermost loop a copy without bounds checks, or without operands that may be broadcast,
// behind one test in front of it.
Pass VersionLoops;
// Keeps an array element that a loop keeps updating in a scalar.
Pass PromoteAccumulators;
// Turns a cheap conditional store into a temporary into an unconditional store of a select.
Pass PredicateStores;
// Skews nests in which both loops carry a dependence, to find independent work on the diagonals.
Pass MakeWavefronts;

}  // namespace docc
