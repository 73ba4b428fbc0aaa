// The GPU that a region runs on.
#pragma once

#include <mutex>

#include "compiler/runtime/device/call.h"
#include "compiler/runtime/program/abi.h"

namespace docc::runtime::program {

class Offload {
 public:
  explicit Offload(const docc_offload& given) : given_(given) {}

  // A call that knows the arrays. Null if there is no GPU that can take them, which is said once.
  std::unique_ptr<gpu::Call> Start(Host& host, kernels::Isa isa, const docc_word* arguments,
                                   const docc_array* arrays);

 private:
  void Load();

  const docc_offload& given_;
  std::once_flag is_loaded_;
  std::optional<gpu::Module> module_;
  int process_ = 0;
};

}  // namespace docc::runtime::program
