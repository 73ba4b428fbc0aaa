// What every call of generated code from Python needs.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "compiler/runtime/core/call.h"

namespace docc::bindings {

kernels::Isa IsaOf(const std::string& cpu_level);

// Keeps the GIL through a short call. The first poll lets it go, and later ones take it back now
// and then to run signal handlers.
class PythonHost : public runtime::Host {
 public:
  void TakeGil();
  bool Poll() override;
  bool Serve(int, const docc_word*, docc_word*, runtime::BlockList&) override { return false; }
  bool Order(const docc_word* keys, int key_words, uint64_t floats, bool reverse,
             std::span<uint32_t> positions) override;
  bool Capture(int region, bool is_end, const docc_word* words) override;

  // Raises what `explain`, a docc._jit.dispatch.failures.Explainer, makes of a failed call.
  [[noreturn]] void Raise(pybind11::handle explain, const docc_context& context,
                          bool may_start_over = false) const;

  std::optional<pybind11::error_already_set> error;
  // For a call that changes copies of Python's objects. Another thread's changes would be lost.
  bool keeps_gil = false;
  // Gets a region's number, whether it has ended, the address of its words, and `spans`.
  pybind11::handle capture;
  // For each array argument: its owner, its first address, and the address past its end.
  std::vector<std::array<intptr_t, 3>> spans;

 private:
  PyThreadState* released_ = nullptr;
  std::chrono::steady_clock::time_point next_check_;
};

}  // namespace docc::bindings
