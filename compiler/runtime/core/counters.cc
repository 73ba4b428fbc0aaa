#include "compiler/runtime/core/counters.h"

#include <algorithm>
#include <cmath>

#include "compiler/runtime/core/team.h"

namespace docc::runtime {

int64_t ScaledCount::Update(const os::EventReading& now) {
  const os::EventReading interval{now.count - last_.count, now.time_enabled - last_.time_enabled,
                                  now.time_running - last_.time_running};
  last_ = now;
  if (!now.time_running) return now.time_enabled ? -1 : 0;
  // An interval in which the event never had a counter gets the average rate so far.
  const os::EventReading& sample = interval.time_running ? interval : now;
  const double scale = static_cast<double>(interval.time_enabled) / sample.time_running;
  return estimate_ += std::llround(sample.count * scale);
}

Counts TeamEvents::Read(bool threaded) {
  Counts counts;
  counts.fill(-1);
  if (is_denied_) return counts;
  const int size = threaded ? TeamSize() : 1;
  if (process_ != os::ProcessId() || (threaded && size != size_)) {
    process_ = os::ProcessId();
    size_ = size;
    groups_.clear();
    groups_.emplace_back(new Group{{events_, os::ThreadId()}});
    is_denied_ = groups_[0]->events.empty();
    for (const long thread : TeamHelpers(is_denied_ ? 1 : size))
      groups_.emplace_back(new Group{{events_, thread}});
  }
  for (size_t k = 0; k < (threaded ? groups_.size() : 1); ++k) {
    const auto readings = groups_[k]->events.Read();
    for (size_t e = 0; e < events_.size(); ++e) {
      const int64_t count = readings[e] ? groups_[k]->scaled[e].Update(*readings[e]) : -1;
      if (count >= 0) counts[e] = std::max<int64_t>(counts[e], 0) + count;
    }
  }
  return counts;
}

Counts ReadCounters(bool threaded) {
  using enum os::Event;
  static constexpr os::Event kHardware[] = {kCycles, kInstructions, kCacheMisses, kBranchMisses};
  thread_local TeamEvents events(kHardware);
  Counts counts = events.Read(threaded);
  counts.back() = os::PageFaults();
  return counts;
}

}  // namespace docc::runtime
