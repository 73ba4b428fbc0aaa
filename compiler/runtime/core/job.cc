#include "compiler/runtime/core/job.h"

#include <thread>

#include "compiler/runtime/os/cpu.h"

namespace docc::runtime {
namespace {

using namespace std::chrono_literals;

// Helpers usually finish soon after the caller, so it spins at first. Then it yields and sleeps, in
// case a helper is waiting for the caller's core.
constexpr auto kSpinTime = 50us;
constexpr auto kYieldTime = 2ms;
constexpr auto kNap = 50us;

}  // namespace

void Gate::Close(const Job& job) {
  if (!(state_ &= ~kOpen)) return;
  for (const auto start = Clock::now(); state_;) {
    const auto waited = Clock::now() - start;
    if (waited < kSpinTime) {
      os::Pause();
      continue;
    }
    waited < kYieldTime ? std::this_thread::yield() : std::this_thread::sleep_for(kNap);
    if (state_ && job.while_waiting) job.while_waiting(job.data);
  }
}

}  // namespace docc::runtime
