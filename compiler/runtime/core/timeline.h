// What the regions of one library have taken, over all its calls.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "compiler/runtime/core/counters.h"

namespace docc::runtime {

// One run of a region, or the sum of all. Times are nanoseconds of the monotonic clock.
struct Sample {
  int region;
  int64_t runs, thread, start, duration, operations;
  double bytes;
  Counts counts;
};
// The region of a sample that stands for a whole call.
inline constexpr int kWholeCall = -1;

class Timeline {
 public:
  // All timelines together keep only so many single runs, so that a long program stays small.
  static constexpr int64_t kMaxRuns = 200'000;

  explicit Timeline(bool threaded) : threaded(threaded) {}

  void Add(const std::vector<Sample>& samples);
  std::map<int, Sample> totals() const;
  std::vector<Sample> runs() const;
  void Clear();

  const bool threaded;

 private:
  mutable std::mutex mutex_;
  std::map<int, Sample> totals_;
  std::vector<Sample> runs_;
};

// Measures one call, for as long as it lives.
class Stopwatch {
 public:
  explicit Stopwatch(Timeline& timeline);
  ~Stopwatch();

  void Begin(int region, int64_t operations, double bytes);
  void End(int64_t operations);

  // Waits for work that the call has queued, and returns a status.
  std::function<int()> wait;

 private:
  Timeline& timeline_;
  Counts counts_{};  // At the last boundary between regions.
  bool is_open_ = false;
  Sample call_, open_{};
  std::vector<Sample> samples_;
};

}  // namespace docc::runtime
