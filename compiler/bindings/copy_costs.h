// Copying a list to the heap takes time in proportion to its length, even if the function then
// looks at one item. So does saving an array for the undo log. This notices such calls, and has
// Python run them for as long as that is faster.

#pragma once

#include <chrono>

namespace docc::bindings {

class CopyCosts {
 public:
  using Clock = std::chrono::steady_clock;

  // Fewer items are copied in less time than a call takes anyway, and are not timed.
  static constexpr int kManyItems = 64;

  bool PrefersPython() const {
    return python_until_ != Clock::time_point() && Clock::now() < python_until_;
  }

  void NoteCompiledCall(Clock::duration copying, Clock::duration running) {
    python_until_ = {};
    if (trusted_calls_ > 0) return void(--trusted_calls_);
    if (copying < kSuspectRatio * running) return;
    compiled_ = copying + running;
    python_until_ = Clock::now() + kPatience * compiled_;
  }

  void NotePythonCall(Clock::duration taken) {
    if (taken < compiled_) return;
    python_until_ = {};
    trusted_calls_ = kPatience * 4;
  }

 private:
  // Below this, Python would be slower than copying and running together.
  static constexpr int kSuspectRatio = 16;
  // The slower way is tried again so rarely that it adds a few percent.
  static constexpr int kPatience = 64;

  Clock::duration compiled_{};
  Clock::time_point python_until_{};
  int trusted_calls_ = 0;
};

}  // namespace docc::bindings
