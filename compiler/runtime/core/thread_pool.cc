#include "compiler/runtime/core/thread_pool.h"

#include <algorithm>
#include <exception>
#include <thread>
#include <utility>

#include "compiler/runtime/os/cpu.h"
#include "compiler/runtime/os/os.h"

namespace docc::runtime {
namespace {

using namespace std::chrono_literals;

// The next job usually comes within microseconds. This is less than a time slice, so that a caller
// which has lost its own core soon finds the helper's core idle.
constexpr auto kSpinTime = 1ms;
constexpr auto kCheckInterval = 100us;
// A core counts as busy once other threads have had it for this long, beyond an allowance of a
// quarter of the helper's own run time.
constexpr auto kMaxLoss = 1ms;
constexpr int kRunTimePerAllowedLoss = 4;
constexpr auto kProbeTime = 1ms;
constexpr auto kShortestRest = 2ms;
// A resting helper still joins a job that lasts longer than this, which can afford to wait for it.
constexpr auto kLongestRest = 16ms;

// What the system has counted for the calling thread.
struct Usage {
  Clock::time_point wall = Clock::now();
  Clock::duration cpu = os::CpuTime();
  long preemptions = os::Preemptions();

  // The time for which other threads have had the core. Time that a virtual machine's host took is
  // not a preemption and does not count, as resting would not win it back.
  Clock::duration LostSince(const Usage& earlier) const {
    return preemptions == earlier.preemptions ? 0ns : (wall - earlier.wall) - (cpu - earlier.cpu);
  }
};

// Measures how much of its core the calling thread gets.
class CoreWatch {
 public:
  // Call it after sleeping, so that the sleep does not count as lost time.
  void Restart() { last_ = {}; }

  // Offers the core to others now and then. If they want it, they take it here, rather than in the
  // middle of a piece of work.
  bool IsBusy() {
    if (Clock::now() - last_.wall < kCheckInterval) return false;
    std::this_thread::yield();
    const Usage earlier = std::exchange(last_, {});
    const auto allowance = (last_.cpu - earlier.cpu) / kRunTimePerAllowedLoss;
    loss_ = std::max(0ns, loss_ + last_.LostSince(earlier) - allowance);
    return loss_ > kMaxLoss;
  }

 private:
  Usage last_;
  Clock::duration loss_ = 0ns;
};

// Yields repeatedly for kProbeTime, and tells whether the core always came back quickly.
bool IsCoreFree() {
  for (Usage start, last = start; last.cpu - start.cpu < kProbeTime;) {
    std::this_thread::yield();
    const Usage earlier = std::exchange(last, {});
    if (last.LostSince(earlier) > kProbeTime / 4) return false;
  }
  return true;
}

}  // namespace

void Pool::Run(int size, const Job& job) {
  if (busy_.exchange(true)) return job.work(job.data, 0);
  if (started_ + 1 < size) Grow(size);
  job_ = job;
  size_.store(size, std::memory_order_relaxed);
  callers_core_.store(os::CurrentCore(), std::memory_order_relaxed);
  gate_.Open();
  ++round_;
  round_.notify_all();
  job.work(job.data, 0);
  gate_.Close(job);
  busy_.store(false, std::memory_order_release);
}

std::vector<long> Pool::Helpers(int size) {
  Grow(size);
  for (;; std::this_thread::yield()) {
    const std::lock_guard lock(mutex_);
    std::vector<long> ids = thread_ids_;
    ids.resize(std::min<int>(started_, size - 1));
    if (!std::ranges::count(ids, 0)) return ids;
  }
}

void Pool::Dismiss(Pool* (*current)()) {
  is_dismissed_ = true;
  if (Pool* pool = current()) {
    ++pool->round_;
    pool->round_.notify_all();
  }
}

void Pool::Grow(int size) {
  const std::lock_guard lock(mutex_);
  try {
    for (; started_ + 1 < size; ++started_) {
      thread_ids_.resize(started_ + 1);
      os::StartThread(std::bind(&Pool::Serve, this, started_ + 1, round_.load()));
    }
  } catch (const std::exception&) {
    // Out of memory or of threads. Those that did start take the work of the others.
  }
}

void Pool::Help(int member) {
  gate_.Pass([&] {
    if (member < size_) job_.work(job_.data, member);
  });
}

void Pool::Serve(int member, uint32_t round) {
  {
    const std::lock_guard lock(mutex_);
    thread_ids_[member - 1] = os::ThreadId();
  }
  CoreWatch watch;
  for (auto last_job = Clock::now(); !is_dismissed_;) {
    if (watch.IsBusy()) {
      Rest(member);
      watch = {};
      last_job = Clock::now();
    } else if (round_ != round) {
      round = round_;
      if (member >= size_) continue;  // A helper that a smaller team leaves out does not spin.
      // A thread often wakes on the core of its waker, and would stay there for milliseconds.
      os::LeaveCore(callers_core_);
      Help(member);
      last_job = Clock::now();
    } else if (spins_ && Clock::now() - last_job < kSpinTime) {
      os::Pause();
    } else {
      round_.wait(round);
      watch.Restart();
    }
  }
}

// Returns when the core is free again.
void Pool::Rest(int member) {
  for (std::chrono::milliseconds rest = kShortestRest;; rest = std::min(2 * rest, kLongestRest)) {
    const uint32_t round = round_;
    if (is_dismissed_) return;
    std::this_thread::sleep_for(rest);
    if (!gate_.IsOpen()) round_.wait(round);
    os::LeaveCore(callers_core_);
    if (round_ == round && rest == kLongestRest) Help(member);
    if (IsCoreFree()) return;
  }
}

}  // namespace docc::runtime
