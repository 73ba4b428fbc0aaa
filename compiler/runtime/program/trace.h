// The trace of an instrumented program, which is written when the program exits.
#pragma once

#include "compiler/runtime/core/timeline.h"
#include "compiler/runtime/program/abi.h"

namespace docc::runtime::program {

// The first of a timing's regions stands for the whole call.
Timeline& TimelineOf(const docc_timing& timing);

}  // namespace docc::runtime::program
