// Threads that help with jobs while they have cores to themselves.
//
// A helper that shares its core with other work loses it for milliseconds at a time, and a job must
// then wait for the piece that the helper holds. For short jobs that costs more than the help
// gains. So each helper watches how much of its core it gets, and rests while the core is busy.
#pragma once

#include <mutex>
#include <vector>

#include "compiler/runtime/core/job.h"

namespace docc::runtime {

// Its threads start on first use and are never joined, so a pool that has run must not be
// destroyed.
class Pool {
 public:
  // With `spins`, a helper looks out for the next job for a while before it sleeps.
  explicit Pool(bool spins) : spins_(spins) {}

  // Runs the job with up to `size` members. While another thread has the pool, it gets no help.
  void Run(int size, const Job& job);

  // The ids of the threads that would help a job of this size.
  std::vector<long> Helpers(int size);

  // Ends the helpers of the `current` pool, which may be null, and those that any pool starts
  // later. Jobs then get no help.
  static void Dismiss(Pool* (*current)());

 private:
  static inline std::atomic<bool> is_dismissed_ = false;

  void Grow(int size);
  void Serve(int member, uint32_t round);
  void Help(int member);
  void Rest(int member);

  const bool spins_;
  std::atomic<bool> busy_ = false;
  std::atomic<int> started_ = 0;
  std::mutex mutex_;  // For starting threads, and for their ids.
  std::vector<long> thread_ids_;
  // Helpers poll `round_`. The job shares its cache line, so one cache miss fetches both.
  alignas(64) std::atomic<uint32_t> round_ = 0;
  std::atomic<int> size_ = 0, callers_core_ = -1;
  Gate gate_;
  Job job_{};
};

}  // namespace docc::runtime
