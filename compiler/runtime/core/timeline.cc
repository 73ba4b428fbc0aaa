#include "compiler/runtime/core/timeline.h"

#include <atomic>
#include <chrono>

namespace docc::runtime {
namespace {

std::atomic<int64_t> kept_runs = 0;

int64_t Now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace

void Timeline::Add(const std::vector<Sample>& samples) {
  const std::lock_guard lock(mutex_);
  for (const Sample& sample : samples) {
    if (kept_runs < kMaxRuns) ++kept_runs, runs_.push_back(sample);
    const auto [entry, is_new] = totals_.try_emplace(sample.region, sample);
    if (is_new) continue;
    Sample& total = entry->second;
    total.runs += sample.runs;
    total.duration += sample.duration;
    total.operations += sample.operations;
    total.bytes += sample.bytes;
    for (size_t k = 0; k < total.counts.size(); ++k) {
      if (sample.counts[k] > 0) total.counts[k] += sample.counts[k];
    }
  }
}

std::map<int, Sample> Timeline::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::vector<Sample> Timeline::runs() const {
  const std::lock_guard lock(mutex_);
  return runs_;
}

void Timeline::Clear() {
  const std::lock_guard lock(mutex_);
  kept_runs -= std::ssize(runs_);
  totals_.clear();
  runs_.clear();
}

Stopwatch::Stopwatch(Timeline& timeline)
    : timeline_(timeline), call_{kWholeCall, 1, os::ThreadId()} {
  call_.counts.fill(-1);
  samples_.reserve(8);
  call_.start = Now();
}

Stopwatch::~Stopwatch() {
  if (is_open_) {  // It has failed, and what it has done is not known.
    open_.bytes = 0;
    End(open_.operations);
  }
  call_.duration = Now() - call_.start;
  samples_.push_back(call_);
  timeline_.Add(samples_);
}

// Reading the counters takes microseconds, so one reading serves two regions that follow at once.
void Stopwatch::Begin(int region, int64_t operations, double bytes) {
  constexpr int64_t kAtOnce = 20'000;
  if (samples_.empty() || Now() - open_.start - open_.duration > kAtOnce)
    counts_ = ReadCounters(timeline_.threaded);
  is_open_ = true;
  open_ = {region, 1, call_.thread, Now(), 0, operations, bytes, counts_};
}

void Stopwatch::End(int64_t operations) {
  open_.duration = Now() - open_.start;
  is_open_ = false;
  open_.operations = operations - open_.operations;
  counts_ = ReadCounters(timeline_.threaded);
  for (size_t k = 0; k < counts_.size(); ++k)
    open_.counts[k] = counts_[k] < 0 ? -1 : std::max<int64_t>(counts_[k] - open_.counts[k], 0);
  samples_.push_back(open_);
}

}  // namespace docc::runtime
