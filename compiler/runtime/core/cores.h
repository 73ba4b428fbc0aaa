// How many cores the system lets this process use.
#pragma once

#include <optional>
#include <string>

namespace docc::runtime {

// The CPU time that the process's control groups allow it, in cores and rounded up. Nothing if they
// set no quota. `root` is put in front of /proc and /sys.
std::optional<int> QuotaCores(const std::string& root = "");

// The cores in the calling thread's affinity mask, but no more than the quota.
int UsableCores();

}  // namespace docc::runtime
