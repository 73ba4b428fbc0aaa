#include "compiler/runtime/thread_pool.h"

#include <system_error>
#include <thread>

namespace docc::runtime {
namespace {

// The next loop usually comes within microseconds, so spin for a while before sleeping.
uint32_t AwaitChange(const std::atomic<uint32_t>& value, uint32_t old) {
  for (int spins = 0; spins < 100000 && value == old; ++spins) {
  }
  value.wait(old);
  return value;
}

}  // namespace

void Pool::Run(void (*work)(void*, int), void* data) {
  if (busy_.exchange(true)) return work(data, 0);
  try {
    for (; started_ + 1 < size_; ++started_) {
      std::thread(&Pool::Serve, this, started_ + 1, round_.load()).detach();
    }
  } catch (const std::system_error&) {
    // The threads that did start take the work of the others.
  }
  work_ = work;
  data_ = data;
  running_ = started_;
  ++round_;
  round_.notify_all();
  work(data, 0);
  for (uint32_t left = running_; left;) left = AwaitChange(running_, left);
  busy_ = false;
}

void Pool::Serve(int member, uint32_t round) {
  while (true) {
    round = AwaitChange(round_, round);
    work_(data_, member);
    --running_;
    running_.notify_one();
  }
}

}  // namespace docc::runtime
