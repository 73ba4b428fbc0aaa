// One call of the host code of a GPU target.
#pragma once

#include "compiler/runtime/device/residence.h"

namespace docc::runtime::gpu {

// The code in `site` when the driver has failed. `Call::error` has its message.
inline constexpr int kDriverFailed = -3;

// The device is the thread's current one for as long as this lives.
class Call : public Context {
 public:
  // With `results_on_device`, new arrays stay there.
  Call(Host& host, kernels::Isa isa, const Stream& stream, bool results_on_device);

  // Takes what the generated code returned, brings the caller's arrays up to date, and gives the
  // status of the whole call. It waits for the device only if it has to, or if `waits`.
  int Finish(int status, bool waits);

  // Runs `work`, and returns a status in place of its exception.
  template <typename Work>
  int Guard(Work work) {
    try {
      work();
      return DOCC_OK;
    } catch (...) {
      return Record();
    }
  }

 private:
  int Record();

  Current current_;

 public:
  Module* module = nullptr;
  const bool results_on_device;
  // For debugging: to wait after each launch, and to bring the caller's arrays back too.
  bool waits_for_launches, keeps_copies = false;
  Queue queue;
  Residence residence;
  std::string error;
  // The file and line of the first part that ran on the host and needed an array there.
  std::optional<std::pair<int, int>> host_work;
};

}  // namespace docc::runtime::gpu
