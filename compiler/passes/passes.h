// The passes, one to a file. pipeline.cc gives their order.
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
// Marks the nests that the library's matrix product runs.
Pass RecognizeContractions;
Pass FuseMultiplyAdds;
// Unrolls short loops of known length.
Pass UnrollShortLoops;
// Reorders and splits loops so that the innermost walks along memory.
Pass OrderLoops;
// Computes cheap temporaries where they are read.
Pass InlineProducers;
Pass FuseLoops;
// Moves each allocation as deep into loops as it can go, and makes it as small.
Pass ShrinkTemporaries;
// Gives an innermost loop a copy without bounds checks, behind one test in front of it.
Pass VersionLoops;
// Keeps an array element that a loop keeps updating in a scalar.
Pass PromoteAccumulators;
// Joins the stores that end both branches of an If.
Pass MergeBranchStores;
// Chooses the loops that run on threads and in vectors.
Pass ScheduleLoops;
// Adds accurate sums in short blocks, so that only the blocks' totals need compensation.
Pass BlockSums;
Pass HoistInvariants;

}  // namespace docc
