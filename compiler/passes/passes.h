// The passes. pipeline.cc gives their order.
#pragma once

#include "compiler/ir/stmt.h"
#include "compiler/passes/options.h"

namespace docc {

using Pass = void(Function&, const Options&);

// Where a guard makes one parameter a function of others, uses only those.
Pass UnifyParams;
// Decides what the facts settle, and removes the checks, branches and jumps that it makes idle.
Pass SimplifyControl;
// Moves the value of a Let that is used once to its use.
Pass InlineLets;
// Replaces loads by the values just stored, and drops stores that are overwritten unread.
Pass ForwardStores;
Pass RemoveDeadCode;
// Turns `a = a + x`, `if x < a: a = x` and their kin into reducing stores.
Pass RecognizeReductions;
// Takes stores whose only use is after the loop out of it.
Pass ExtractLastValues;
// Moves the checks and scalar values that are the same in every iteration in front of their loop.
Pass HoistChecks;
// Marks the nests that the library's matrix product runs.
Pass RecognizeContractions;
// Has the library compute, a block of rows at a time, the sums of products that are not a whole
// nest of their own: triangular ones, those of factorizations, and those in the midst of other
// work.
Pass PrecomputeProducts;
Pass FuseMultiplyAdds;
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
Pass FuseLoops;
// Moves each allocation as deep into loops as it can go, and makes it as small.
Pass ShrinkTemporaries;
// Moves the loops that add into a row inside the loop along that row, so that the row's elements
// can stay in registers.
Pass TileForRegisters;
// Lets an element-wise result overwrite an operand that is not needed again.
Pass ReuseBuffers;
// Has a matrix product clear its result, and apply the element-wise work that follows it.
Pass FuseIntoProducts;
// Moves a loop of masked steps on whole arrays inside the loops over their elements, if each
// element may then stop by itself.
Pass SinkSettlingLoops;
// Ends a loop at the first iteration that changes nothing, if no later one would.
Pass StopSettledLoops;
// Gives an innermost loop a copy without bounds checks, or without operands that may be broadcast,
// behind one test in front of it.
Pass VersionLoops;
// Keeps an array element that a loop keeps updating in a scalar.
Pass PromoteAccumulators;
// Joins the stores that end both branches of an If.
Pass MergeBranchStores;
// Turns a cheap branch that stores into a temporary into a store of one value or the old one.
Pass PredicateStores;
// Runs several steps of a time loop on each tile of its arrays.
Pass TileTimeLoops;
// Shrinks the temporaries between the stages of a stencil to strips.
Pass RunPipelinesInStrips;
// Skews nests in which both loops carry a dependence, to find independent work on the diagonals.
Pass MakeWavefronts;
// Tiles nests that walk some arrays along rows and others along columns.
Pass TileTransposes;
// Copies a strided line that each iteration of a loop reads again, such as one coordinate of all
// points, into a dense array.
Pass PackOperands;
// Finds the arrays that a nest fills without reading them, so that it need not fetch their lines.
Pass ChooseStreams;
// Keeps what a loop has just stored, and reads in its next iterations, in scalars.
Pass CarryStores;
// Turns the division of data by an integer that a loop does not change into a multiplication.
Pass MultiplyForDivisors;
// Adds truths and small integers in blocks of a narrow type, of which a vector holds more.
Pass NarrowSums;
// Chooses the loops that run on threads, in vectors, and several iterations at a time.
Pass ScheduleLoops;
// Writes out the loops that the schedule jams.
Pass JamLoops;
// Adds accurate sums in short blocks, so that only the blocks' totals need compensation.
Pass BlockSums;
Pass HoistInvariants;
// Moves parallel loops out of sequential ones, and gives running totals in memory a scalar.
Pass ExposeParallelism;
// Chooses the nests that become kernels, and how their threads share the work.
Pass MapToGpu;
// Puts the short statements between kernels that use what is on the device into kernels too.
Pass OffloadScalars;

}  // namespace docc
