#include "compiler/runtime/core/counters.h"

#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "compiler/runtime/core/team.h"

namespace docc::runtime {

int64_t ScaledCount::Update(const Reading& now) {
  const Reading interval{now.count - last_.count, now.time_enabled - last_.time_enabled,
                         now.time_running - last_.time_running};
  last_ = now;
  if (!now.time_running) return now.time_enabled ? -1 : 0;
  // An interval in which the event never had a counter gets the average rate so far.
  const Reading& sample = interval.time_running ? interval : now;
  const double scale = static_cast<double>(interval.time_enabled) / sample.time_running;
  return estimate_ += std::llround(sample.count * scale);
}

// The events of one thread, which one system call reads.
class TeamEvents::Group {
 public:
  Group(std::span<const Event> events, long thread) {
    for (size_t k = 0; k < events.size(); ++k) {
      perf_event_attr event{
          .type = events[k].type, .size = sizeof event, .config = events[k].config};
      event.read_format =
          PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
      event.exclude_kernel = event.exclude_hv = 1;
      const int file = syscall(SYS_perf_event_open, &event, thread, -1,
                               files_.empty() ? -1 : files_[0], PERF_FLAG_FD_CLOEXEC);
      if (file >= 0) files_.push_back(file), positions_.push_back(k);
    }
  }
  Group(const Group&) = delete;
  ~Group() { std::ranges::for_each(files_, close); }

  bool empty() const { return files_.empty(); }

  void AddTo(Counts& counts) {
    struct {
      int64_t events, time_enabled, time_running;
      Counts counts;
    } now;
    if (empty() || read(files_[0], &now, sizeof now) <= 0) return;
    for (size_t k = 0; k < positions_.size(); ++k) {
      const int64_t count = scaled_[k].Update({now.counts[k], now.time_enabled, now.time_running});
      if (count >= 0) counts[positions_[k]] = std::max<int64_t>(counts[positions_[k]], 0) + count;
    }
  }

 private:
  std::vector<int> files_, positions_;
  ScaledCount scaled_[std::size(kCounterNames)];
};

TeamEvents::TeamEvents(std::span<const Event> events) : events_(events) {}

TeamEvents::~TeamEvents() = default;

Counts TeamEvents::Read(bool threaded) {
  Counts counts;
  counts.fill(-1);
  if (is_denied_) return counts;
  const int size = threaded ? TeamSize() : 1;
  if (process_ != getpid() || (threaded && size != size_)) {
    process_ = getpid();
    size_ = size;
    groups_.clear();
    groups_.push_back(std::make_unique<Group>(events_, syscall(SYS_gettid)));
    is_denied_ = groups_[0]->empty();
    for (const long thread : TeamHelpers(is_denied_ ? 1 : size))
      groups_.push_back(std::make_unique<Group>(events_, thread));
  }
  for (size_t k = 0; k < (threaded ? groups_.size() : 1); ++k) groups_[k]->AddTo(counts);
  return counts;
}

Counts ReadCounters(bool threaded) {
  static constexpr TeamEvents::Event kHardware[] = {
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
  };
  thread_local TeamEvents events(kHardware);
  Counts counts = events.Read(threaded);
  if (rusage usage; getrusage(RUSAGE_SELF, &usage) == 0)
    counts.back() = usage.ru_minflt + usage.ru_majflt;
  return counts;
}

}  // namespace docc::runtime
