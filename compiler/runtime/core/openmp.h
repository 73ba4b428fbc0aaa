// The threads of an OpenMP library that another part of the process has loaded, as PyTorch does.
//
// Those threads spin after each of that library's loops, and would compete with our own pool for
// the cores, so jobs run on them instead. But OpenMP waits for every thread of a team, even one
// that has not started. When a busy machine makes that slow, jobs go back to our pool for a while.
#pragma once

#include <vector>

#include "compiler/runtime/core/job.h"

namespace docc::runtime {

class OpenMp {
 public:
  // Null until some library has loaded one. Until then, each call asks the dynamic loader.
  static OpenMp* Search();
  // What Search has found so far.
  static OpenMp* Found() { return found_; }

  // False after a fork, which its threads do not survive. Its size can still be read.
  bool HasThreads() const;

  int size() const { return max_threads_(); }

  // False for a while after jobs have lost more time in waiting than they have gained.
  bool IsResponsive() const { return Clock::now() >= avoid_until_.load(); }

  void Run(const Job& job);

  // The ids of its threads, other than the caller.
  std::vector<long> Helpers() const;

 private:
  explicit OpenMp(void* library);

  static inline std::atomic<OpenMp*> found_ = nullptr;
  void (*parallel_)(void (*)(void*), void*, unsigned threads, unsigned flags);
  int (*max_threads_)();
  int (*thread_number_)();
  std::atomic<Clock::duration> loss_{};
  std::atomic<Clock::time_point> avoid_until_{};
};

}  // namespace docc::runtime
