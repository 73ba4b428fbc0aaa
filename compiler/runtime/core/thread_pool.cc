#include "compiler/runtime/core/thread_pool.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <thread>
#include <utility>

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

// What the system has counted for the calling thread.
struct Usage {
  Clock::time_point wall = Clock::now();
  Clock::duration cpu;
  long preemptions;

  Usage() {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    cpu = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    preemptions = usage.ru_nivcsw;
  }

  // The time for which other threads have had the core. A virtual machine's host takes cores away
  // too, but resting does not help with that: it spreads out only the cores that stay at work.
  Clock::duration LostSince(const Usage& earlier) const {
    return preemptions == earlier.preemptions ? 0ns : (wall - earlier.wall) - (cpu - earlier.cpu);
  }
};

// Measures how much of its core the calling thread gets.
class CoreWatch {
 public:
  // After a sleep, which is no loss.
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

// Whether no other thread keeps the core when it is offered, again and again.
bool IsCoreFree() {
  for (Usage start, last = start; last.cpu - start.cpu < kProbeTime;) {
    std::this_thread::yield();
    const Usage earlier = std::exchange(last, {});
    if (last.LostSince(earlier) > kProbeTime / 4) return false;
  }
  return true;
}

// A thread is often woken on the core of the one that woke it, even if another is idle, and the
// system moves it only after milliseconds. Forbidding that core for a moment moves it at once.
void LeaveCore(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed)) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (!sched_setaffinity(0, sizeof others, &others)) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

void Pool::Run(int size, const Job& job) {
  if (busy_.exchange(true)) return job.work(job.data, 0);
  if (started_ + 1 < size) Grow(size);
  job_ = job;
  size_.store(size, std::memory_order_relaxed);
  callers_core_.store(sched_getcpu(), std::memory_order_relaxed);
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
      LeaveCore(callers_core_);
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
    if (!gate_.IsOpen()) round_.wait(round);
    LeaveCore(callers_core_);
    if (round_ == round && rest == kLongestRest) Help(member);
    if (IsCoreFree()) return;
  }
}

}  // namespace docc::runtime
