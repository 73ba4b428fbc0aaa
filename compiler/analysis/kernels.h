// Questions about the loops of a GPU target.
#pragma once

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/layouts.h"

namespace docc {

// Whether the statement is a kernel or a product for the library, and whether one is in the block.
bool IsLaunch(const Stmt& stmt);
bool HasLaunch(const Block& block);

// The loop and those directly inside it that are at its level of the GPU.
std::vector<const For*> SharedNest(const For& loop);
// The outermost loops of a kernel that the lanes of a group share out.
std::vector<const For*> LaneLoops(const Block& kernel);

// The arrays of a kernel that each thread has a copy of, in its registers or on its stack. The
// lanes of a group share the others.
BufferSet ThreadArrays(const Block& kernel);
// Whether each thread can have its own copy of all that the block allocates.
bool FitsThreads(const Block& block);

// Whether neighbouring iterations of the grid touch neighbouring elements more often than those
// of the lane loops do.
bool PrefersThreads(const For& kernel, const Layouts& layouts);

// For the innermost loop of a grid, the elements that a thread can load and store as vectors, if
// that goes for all that lie along the loop.
std::vector<Expr> PackedElements(const For& loop, const Layouts& layouts);

// The dense arrays of which the nest writes every element and reads none.
std::vector<Buffer> FilledArrays(const Stmt& nest, const Layouts& layouts, const Facts& facts);

}  // namespace docc
