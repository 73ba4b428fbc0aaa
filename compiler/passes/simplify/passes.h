// The passes that bring code to a plain form. They move no loop.
#pragma once

#include "compiler/passes/options.h"

namespace docc {

// Where a guard makes one parameter a function of others, uses only those.
Pass UnifyParams;
// Replaces the conditions that the facts decide by constants, and removes the checks, branches and
// jumps that are then of no use.
Pass SimplifyControl;
// Moves the value of a Let that is used once to its use.
Pass InlineLets;
// Replaces loads by the values just stored, and drops stores that are overwritten unread.
Pass ForwardStores;
// Replaces a second load of a container's or an object's field by the first.
Pass ReuseLoads;
// Drops the statements whose results nothing reads.
Pass RemoveDeadCode;
// Turns `a = a + x`, `if x < a: a = x` and their kin into reducing stores.
Pass RecognizeReductions;
// Takes stores whose only use is after the loop out of it.
Pass ExtractLastValues;
// Moves the checks and scalar values that are the same in every iteration in front of their loop.
Pass HoistChecks;
// Turns `a * b + c` into one operation with one rounding.
Pass FuseMultiplyAdds;
// Joins the stores that end both branches of an If.
Pass MergeBranchStores;

}  // namespace docc
