// The cores that a process may use on Linux: its affinity mask, and its control groups' quotas.

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "compiler/runtime/os/os.h"

namespace docc::os {
namespace {

// Fills the values from the start of a file, as fscanf does. Returns whether all were there.
template <typename... Values>
bool Scan(const std::string& path, const char* format, Values*... values) {
  FILE* file = std::fopen(path.c_str(), "re");
  if (!file) return false;
  const int count = std::fscanf(file, format, values...);
  std::fclose(file);
  return count == sizeof...(values);
}

// Version 2 of control groups has one file, with "max" for no quota. Version 1 has two, and -1.
int QuotaOfGroup(const std::string& folder) {
  long quota = 0, period = 0;
  const bool found = Scan(folder + "/cpu.max", "%ld %ld", &quota, &period) ||
                     (Scan(folder + "/cpu.cfs_quota_us", "%ld", &quota) &&
                      Scan(folder + "/cpu.cfs_period_us", "%ld", &period));
  if (!found || quota <= 0 || period <= 0) return INT_MAX;
  return std::min<long>((quota - 1) / period + 1, INT_MAX);
}

// A group is also bound by all groups above it. In a container, only some of them are mounted.
int LeastQuota(const std::string& mount, std::string group) {
  int least = QuotaOfGroup(mount);
  for (; group.size() > 1 && group[0] == '/'; group.resize(group.rfind('/')))
    least = std::min(least, QuotaOfGroup(mount + group));
  return least;
}

}  // namespace

std::optional<int> QuotaCores(const std::string& root) {
  FILE* groups = std::fopen((root + "/proc/self/cgroup").c_str(), "re");
  if (!groups) return std::nullopt;
  int least = INT_MAX;
  // A line is "number:controllers:group". Version 2 lists no controllers.
  for (char line[PATH_MAX]; std::fgets(line, sizeof line, groups);) {
    char* first = std::strchr(line, ':');
    char* second = first ? std::strchr(first + 1, ':') : nullptr;
    if (!second) continue;
    const std::string controllers(first + 1, second);
    const std::string group(second + 1, std::strcspn(second + 1, "\n"));
    if (controllers.empty()) {
      least = std::min(least, LeastQuota(root + "/sys/fs/cgroup", group));
    } else if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      least = std::min(least, LeastQuota(root + "/sys/fs/cgroup/cpu", group));
    }
  }
  std::fclose(groups);
  return least == INT_MAX ? std::nullopt : std::optional(least);
}

int UsableCores() {
  cpu_set_t cpus;
  // The call fails where the machine has more cores than the set can hold.
  const int allowed =
      sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
  return std::min(allowed, QuotaCores().value_or(allowed));
}

int CurrentCore() { return sched_getcpu(); }

// Linux has no call that moves a thread, but forbidding its core for a moment does so.
void LeaveCore(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed)) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (!sched_setaffinity(0, sizeof others, &others)) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace docc::os
