// Performance counters on Linux.

#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>

#include "compiler/runtime/os/os.h"

namespace docc::os {
namespace {

rusage UsageOf(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return usage;
}

std::pair<uint32_t, uint64_t> TypeAndConfig(Event event) {
  constexpr std::pair<uint32_t, uint64_t> kEvents[kMaxEvents] = {
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
      {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};
  return kEvents[static_cast<int>(event)];
}

}  // namespace

std::chrono::nanoseconds CpuTime() { return CpuTimeOf(0); }

std::chrono::nanoseconds CpuTimeOf(long thread) {
  // The kernel's number for a thread's scheduler clock, as pthread_getcpuclockid makes it. Thread
  // zero is the caller.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | 6);
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

long Preemptions() { return UsageOf(RUSAGE_THREAD).ru_nivcsw; }

int64_t PageFaults() {
  const rusage usage = UsageOf(RUSAGE_SELF);
  return usage.ru_minflt + usage.ru_majflt;
}

EventGroup::EventGroup(std::span<const Event> events, long thread) {
  for (size_t k = 0; k < events.size(); ++k) {
    const auto [type, config] = TypeAndConfig(events[k]);
    perf_event_attr event{.type = type, .size = sizeof event, .config = config};
    event.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.exclude_kernel = event.exclude_hv = 1;
    const int file = syscall(SYS_perf_event_open, &event, thread, -1, empty() ? -1 : handles_[0],
                             PERF_FLAG_FD_CLOEXEC);
    if (file >= 0) handles_.push_back(file), positions_.push_back(k);
  }
}

EventGroup::~EventGroup() { std::ranges::for_each(handles_, close); }

// One read of the first event's file gives the whole group.
std::array<std::optional<EventReading>, kMaxEvents> EventGroup::Read() const {
  struct {
    int64_t events, time_enabled, time_running, counts[kMaxEvents];
  } now;
  std::array<std::optional<EventReading>, kMaxEvents> readings;
  if (empty() || read(handles_[0], &now, sizeof now) <= 0) return readings;
  for (size_t k = 0; k < positions_.size(); ++k)
    readings[positions_[k]] = {now.counts[k], now.time_enabled, now.time_running};
  return readings;
}

}  // namespace docc::os
