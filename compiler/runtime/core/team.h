// The threads that parallel loops run on: the runtime's own pool, or those of OpenMP if the process
// has loaded it anyway.
#pragma once

#include <vector>

#include "compiler/runtime/core/job.h"

namespace docc::runtime {

// The most threads that a job should have: the limit, and no more than a loaded OpenMP library is
// set to use. Inside a job, 1.
int TeamSize();

// At first OMP_NUM_THREADS, or else the usable cores.
int TeamLimit();
void SetTeamLimit(int threads);

// Runs the job with up to `size` members, and returns when it is done.
void RunOnTeam(int size, const Job& job);

// The ids of all threads that may help with a job of this size.
std::vector<long> TeamHelpers(int size);

}  // namespace docc::runtime
