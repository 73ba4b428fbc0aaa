#include "compiler/runtime/counters.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "compiler/runtime/team.h"

namespace docc::runtime {
namespace {

constexpr std::pair<uint32_t, uint64_t> kEvents[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};
static_assert(std::size(kEvents) == std::size(kCounterNames));

// The counters of one thread, which one system call reads.
class Group {
 public:
  explicit Group(long thread) {
    for (size_t k = 0; k < std::size(kEvents); ++k) {
      perf_event_attr event{};
      event.size = sizeof event;
      std::tie(event.type, event.config) = kEvents[k];
      event.read_format = PERF_FORMAT_GROUP;
      event.exclude_kernel = event.exclude_hv = 1;
      const int file = syscall(SYS_perf_event_open, &event, thread, -1,
                               files_.empty() ? -1 : files_[0], PERF_FLAG_FD_CLOEXEC);
      if (file >= 0) files_.push_back(file), counters_.push_back(k);
    }
  }
  Group(const Group&) = delete;
  ~Group() { std::ranges::for_each(files_, close); }

  void AddTo(Counts& counts) const {
    int64_t values[1 + std::size(kEvents)];
    if (files_.empty() || read(files_[0], values, sizeof values) <= 0) return;
    for (size_t k = 0; k < counters_.size(); ++k)
      counts[counters_[k]] = std::max<int64_t>(counts[counters_[k]], 0) + values[1 + k];
  }

 private:
  std::vector<int> files_, counters_;
};

// Each thread that makes calls has a team of its own, with itself first.
struct Team {
  pid_t process = 0;
  std::deque<Group> groups;
};
thread_local Team team;

}  // namespace

Counts ReadCounters(bool threaded) {
  const size_t size = threaded ? TeamSize() : 1;
  if (team.process != getpid() || (threaded && team.groups.size() != size)) {
    std::vector<long> threads(size);
    RunOnTeam(
        size, [](void* ids, int member) { static_cast<long*>(ids)[member] = syscall(SYS_gettid); },
        threads.data());
    team.process = getpid();
    team.groups.clear();
    // A member that is missing has no thread to count.
    for (const long thread : threads) team.groups.emplace_back(thread ? thread : -1);
  }
  Counts counts;
  counts.fill(-1);
  for (size_t k = 0; k < size; ++k) team.groups[k].AddTo(counts);
  return counts;
}

}  // namespace docc::runtime
