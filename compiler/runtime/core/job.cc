#include "compiler/runtime/core/job.h"

#include <thread>

namespace docc::runtime {
namespace {

using namespace std::chrono_literals;

// The last pieces usually end together. A longer wait gives the core away, in case that the helper
// is waiting for this very core.
constexpr auto kSpinTime = 50us;
constexpr auto kYieldTime = 2ms;
constexpr auto kNap = 50us;

}  // namespace

void Gate::Close(const Job& job) {
  if (!(state_ &= ~kOpen)) return;
  for (const auto start = Clock::now(); state_;) {
    const auto waited = Clock::now() - start;
    if (waited < kSpinTime) {
      Pause();
      continue;
    }
    waited < kYieldTime ? std::this_thread::yield() : std::this_thread::sleep_for(kNap);
    if (state_ && job.while_waiting) job.while_waiting(job.data);
  }
}

}  // namespace docc::runtime
