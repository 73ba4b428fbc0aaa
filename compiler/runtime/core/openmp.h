// The threads of an OpenMP library that another part of the process has loaded, as PyTorch does.
//
// Those threads spin after each of that library's loops, and would take the cores from a second
// pool. So jobs run on them while that goes well. OpenMP always waits for every thread of a team,
// even one that has not started, and so it goes badly on a busy machine.
#pragma once

#include <vector>

#include "compiler/runtime/core/job.h"

namespace docc::runtime {

class OpenMp {
 public:
  // Null until some library has loaded one.
  static OpenMp* Loaded();

  // False after a fork, which its threads do not survive. Its size can still be read.
  bool HasThreads() const;

  int size() const { return max_threads_(); }

  // False for a while after jobs have lost more time in waiting than they have gained.
  bool IsResponsive() const { return Clock::now() >= avoid_until_.load(); }

  void Run(const Job& job);

  // The system's numbers of the threads but the caller's.
  std::vector<long> Helpers() const;

 private:
  explicit OpenMp(void* library);

  void (*parallel_)(void (*)(void*), void*, unsigned threads, unsigned flags);
  int (*max_threads_)();
  int (*thread_number_)();
  std::atomic<Clock::duration> loss_{};
  std::atomic<Clock::time_point> avoid_until_{};
};

}  // namespace docc::runtime
