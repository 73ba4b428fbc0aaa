// The passes that make kernels.
#pragma once

#include "compiler/passes/options.h"

namespace docc {

// Moves parallel loops out of sequential ones, and gives running totals in memory a scalar.
Pass ExposeParallelism;
// Chooses the nests that become kernels, and how their threads share the work.
Pass MapToGpu;
// Puts the short statements between kernels that use what is on the device into kernels too.
Pass OffloadScalars;

}  // namespace docc
