// The system's performance counters.
#pragma once

#include <array>
#include <cstdint>

namespace docc::runtime {

inline constexpr const char* kCounterNames[] = {"cycles", "instructions", "cache_misses",
                                                "branch_misses", "page_faults"};
using Counts = std::array<int64_t, std::size(kCounterNames)>;

// What the calling thread, and its team if `threaded`, have counted in user mode so far. A counter
// that the system does not give reads -1.
Counts ReadCounters(bool threaded);

}  // namespace docc::runtime
