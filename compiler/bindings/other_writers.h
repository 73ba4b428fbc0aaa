// Whether something other than a call may write one of its arrays meanwhile. All need the GIL.
#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include "compiler/bindings/numpy.h"

namespace docc::bindings {

// Whether its memory belongs to a buffer object, which processes may share.
bool MayBeShared(PyArrayObject* array);

// Whether it may be shared, or Python has another thread.
bool HasOtherWriters(PyArrayObject* array);

// Python's other threads, each with the CPU time that it has had. If two readings are equal, none
// has run in between.
using ThreadTimes = std::vector<std::pair<long, std::chrono::nanoseconds>>;
ThreadTimes OtherThreads();

}  // namespace docc::bindings
