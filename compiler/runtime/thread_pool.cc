#include "compiler/runtime/thread_pool.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <thread>

namespace docc::runtime {
namespace {

using namespace std::chrono_literals;

// The next job usually comes within microseconds. This is less than a time slice, so that a caller
// which has lost its own core soon finds the helper's core idle.
constexpr auto kSpinTime = 1ms;
constexpr auto kCheckInterval = 100us;
// A core is busy once other threads have had it for this long, beyond their allowance.
constexpr auto kMaxLoss = 1ms;
constexpr int kRunTimePerAllowedLoss = 4;
constexpr auto kProbeTime = 1ms;
constexpr auto kShortestRest = 2ms;
// A job that outlasts such a rest can afford to wait a time slice at its end.
constexpr auto kLongestRest = 16ms;

// Measures the time for which the calling thread could have run, but did not.
class CoreWatch {
 public:
  // After a sleep, which is no loss.
  void Restart() { wall_ = Clock::now(), cpu_ = CpuTime(); }

  // Offers the core to others now and then. If they want it, they take it here, rather than in the
  // middle of a piece of work.
  bool IsBusy() {
    if (Clock::now() - wall_ < kCheckInterval) return false;
    std::this_thread::yield();
    const auto wall = wall_;
    const auto cpu = cpu_;
    Restart();
    const auto ran = cpu_ - cpu, lost = wall_ - wall - ran;
    loss_ = std::max(0ns, loss_ + lost - ran / kRunTimePerAllowedLoss);
    return loss_ > kMaxLoss;
  }

 private:
  static std::chrono::nanoseconds CpuTime() {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  Clock::time_point wall_ = Clock::now();
  std::chrono::nanoseconds cpu_ = CpuTime(), loss_ = 0ns;
};

// Whether no other thread keeps the core when it is offered, again and again.
bool IsCoreFree() {
  for (auto start = Clock::now(), last = start; last - start < kProbeTime;) {
    std::this_thread::yield();
    const auto now = Clock::now();
    if (now - last > kProbeTime / 4) return false;
    last = now;
  }
  return true;
}

}  // namespace

void Pool::Run(int size, const Job& job) {
  if (busy_.exchange(true)) return job.work(job.data, 0);
  if (started_ + 1 < size) Grow(size);
  job_ = job;
  size_.store(size, std::memory_order_relaxed);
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

void Pool::Grow(int size) {
  const std::lock_guard lock(mutex_);
  try {
    for (; started_ + 1 < size; ++started_) {
      thread_ids_.resize(started_ + 1);
      std::thread(&Pool::Serve, this, started_ + 1, round_.load()).detach();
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
    thread_ids_[member - 1] = syscall(SYS_gettid);
  }
  CoreWatch watch;
  for (auto last_job = Clock::now();;) {
    if (watch.IsBusy()) {
      Rest(member);
      watch = {};
      last_job = Clock::now();
    } else if (round_ != round) {
      round = round_;
      if (member >= size_) continue;  // A helper that a smaller team leaves out does not spin.
      Help(member);
      last_job = Clock::now();
    } else if (spins_ && Clock::now() - last_job < kSpinTime) {
      Pause();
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
    std::this_thread::sleep_for(rest);
    if (round_ == round && !gate_.IsOpen()) {
      round_.wait(round);
    } else if (round_ == round && rest == kLongestRest) {
      Help(member);
    }
    if (IsCoreFree()) return;
  }
}

}  // namespace docc::runtime
