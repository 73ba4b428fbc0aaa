// Work that one thread starts, and that others may help with.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace docc::runtime {

using Clock = std::chrono::steady_clock;

// `work` takes pieces of the job until none is left. Member 0 is the thread that started the job,
// and calls it once. Every other member calls it any number of times, perhaps never.
struct Job {
  void (*work)(void* data, int member);
  void* data;
  // If not null, member 0 calls it now and then while it waits for the pieces that others have.
  void (*while_waiting)(void* data) = nullptr;
};

// Lets helpers into a job while it has pieces left. The job ends when those inside have left, and
// so never waits for a thread that the system has not run yet.
class Gate {
 public:
  void Open() { state_ |= kOpen; }
  bool IsOpen() const { return state_ & kOpen; }

  // Calls `help` unless the gate is closed.
  template <typename Help>
  void Pass(Help help) {
    if (!IsOpen()) return;
    if (state_++ & kOpen) help();
    --state_;
  }

  // Returns when no helper is inside.
  void Close(const Job& job);

 private:
  static constexpr uint32_t kOpen = 1u << 31;
  std::atomic<uint32_t> state_ = 0;  // The other bits count the helpers inside.
};

}  // namespace docc::runtime
