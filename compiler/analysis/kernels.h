// Questions about the loops of a GPU target.
#pragma once

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/layouts.h"

namespace docc {

// Whether the statement is a kernel or a product for the library, and whether one is in the block.
bool IsLaunch(const Stmt& stmt);
bool HasLaunch(const Block& block);

// The loop and those perfectly nested in it that have the same GpuSchedule level: grid or lanes.
std::vector<const For*> SharedNest(const For& loop);
// The outermost loops of a kernel that the lanes of a group share out.
std::vector<const For*> LaneLoops(const Block& kernel);

// The arrays of a kernel that each thread has a copy of, in its registers or on its stack. The
// lanes of a group share the others.
BufferSet ThreadArrays(const Block& kernel);
// Whether each thread can have its own copy of all that the block allocates.
bool FitsThreads(const Block& block);

// Whether one thread for each grid iteration coalesces more memory accesses than a group of lanes
// would: neighbouring elements are touched along the grid more often than along the lane loops.
bool PrefersThreads(const For& kernel, const Layouts& layouts);

// For the innermost loop of a grid: the accesses that a thread can make as vector loads and stores.
// Empty unless every access that moves with the loop is of that kind.
std::vector<Expr> PackedElements(const For& loop, const Layouts& layouts);

// The dense arrays of which the nest writes every element and reads none.
std::vector<Buffer> FilledArrays(const Stmt& nest, const Layouts& layouts, const Facts& facts);

}  // namespace docc
