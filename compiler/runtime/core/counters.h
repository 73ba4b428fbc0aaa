// The system's performance counters.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compiler/runtime/os/os.h"

namespace docc::runtime {

inline constexpr const char* kCounterNames[] = {"cycles", "instructions", "cache_misses",
                                                "branch_misses", "page_faults"};
using Counts = std::array<int64_t, std::size(kCounterNames)>;

// The hardware's counts so far for the calling thread, and its team if `threaded`, and the page
// faults of the process. A counter that the system does not give reads -1.
Counts ReadCounters(bool threaded);

// A processor has few counters, so the system may give an event one for only a part of the time.
// This estimates the whole count, as perf does, but for each interval between two readings.
class ScaledCount {
 public:
  // The estimate so far, or -1 if the event has waited for a counter and has never had one.
  int64_t Update(const os::EventReading& now);

 private:
  os::EventReading last_ = {};
  int64_t estimate_ = 0;
};

// Counts events over all threads of the team. Only one thread may use it.
class TeamEvents {
 public:
  explicit TeamEvents(std::span<const os::Event> events) : events_(events) {}

  // The first counts are those of the events.
  Counts Read(bool threaded);

 private:
  struct Group {
    os::EventGroup events;
    ScaledCount scaled[os::kMaxEvents];
  };

  std::span<const os::Event> events_;
  int process_ = 0;
  int size_ = 0;  // Of the team that the groups are for.
  bool is_denied_ = false;
  std::vector<std::unique_ptr<Group>> groups_;  // One for each thread, the caller's first.
};

}  // namespace docc::runtime
