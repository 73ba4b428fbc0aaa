// The system's performance counters.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace docc::runtime {

inline constexpr const char* kCounterNames[] = {"cycles", "instructions", "cache_misses",
                                                "branch_misses", "page_faults"};
using Counts = std::array<int64_t, std::size(kCounterNames)>;

// The hardware's counts so far for the calling thread, and its team if `threaded`, and the page
// faults of the process. A counter that the system does not give reads -1.
Counts ReadCounters(bool threaded);

// Events of perf_event_open, in user mode. Only one thread may use it.
class TeamEvents {
 public:
  struct Event {
    uint32_t type;
    uint64_t config;
  };

  explicit TeamEvents(std::span<const Event> events);
  ~TeamEvents();

  // The first counts are those of the events.
  Counts Read(bool threaded);

 private:
  class Group;

  std::span<const Event> events_;
  int process_ = 0;
  bool is_denied_ = false;
  std::vector<std::unique_ptr<Group>> groups_;  // One for each thread, the caller's first.
};

}  // namespace docc::runtime
