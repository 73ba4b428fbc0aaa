// The passes for a CPU's caches, vectors and threads.
#pragma once

#include "compiler/passes/options.h"

namespace docc {

// Moves the loops that add into a row inside the loop along that row, so that the row's elements
// can stay in registers.
Pass TileForRegisters;
// Runs several steps of a time loop on each tile of its arrays.
Pass TileTimeLoops;
// Shrinks the temporaries between the stages of a stencil to strips.
Pass RunPipelinesInStrips;
// Tiles nests that walk some arrays along rows and others along columns.
Pass TileTransposes;
// Copies a strided line that each iteration of a loop reads again, such as one coordinate of all
// points, into a dense array.
Pass PackOperands;
// Finds the arrays that a nest fills without reading them, which may get non-temporal stores.
Pass ChooseStreams;
// Keeps what a loop has just stored, and reads in its next iterations, in scalars.
Pass CarryStores;
// Turns the division of data by an integer that a loop does not change into a multiplication.
Pass MultiplyForDivisors;
// Adds booleans and small integers in partial sums of a narrow type, of which a vector holds more.
Pass NarrowSums;
// Chooses the loops that run on threads, in vectors, and several iterations at a time.
Pass ScheduleLoops;
// Applies unroll-and-jam to the loops for which the schedule has chosen it.
Pass JamLoops;
// Adds accurate sums in short blocks, so that only the blocks' totals need compensation.
Pass BlockSums;
// Computes in front of a loop the loads and values that are the same in every iteration.
Pass HoistInvariants;

// Moves each large loop that the entry has several times into a function of its own, so that
// the C compiler sees it once. Inlining makes such copies. It comes after all other passes: copies
// that are still alike by then have gained nothing from being inlined.
Module ShareCopies(const Module& module, const Options& options);

}  // namespace docc
