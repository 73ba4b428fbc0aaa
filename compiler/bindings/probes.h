// Connects the probes in generated code to what records them.
#pragma once

#include "compiler/bindings/python_host.h"
#include "compiler/runtime/core/timeline.h"
#include "compiler/runtime/device/call.h"

namespace docc::bindings {

// Borrows from its description, a docc._jit.compile.build.Probes or None.
class Probes {
 public:
  explicit Probes(pybind11::handle description);

  bool exist() const { return timeline_ || capture_; }
  // Users share captures, so new memory must then be cleared, or it could leak the process's data.
  bool captures() const { return bool(capture_); }

  // Attaches the probes to one call, for as long as this object lives.
  class Call {
   public:
    Call(const Probes& probes, PythonHost& host, runtime::Context& context,
         runtime::gpu::Call* gpu = nullptr);
    ~Call() { context_.stopwatch = nullptr; }

   private:
    runtime::Context& context_;
    std::optional<runtime::Stopwatch> stopwatch_;
  };

 private:
  runtime::Timeline* timeline_ = nullptr;
  pybind11::handle capture_;
};

}  // namespace docc::bindings
