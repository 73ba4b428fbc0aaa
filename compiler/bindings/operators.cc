// The three paths of docc.kernels. Each takes the bytes of a struct that Python has checked.

#include "kernels/cpu/scaled/operators.h"

#include <cstring>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/python_host.h"
#include "compiler/codegen/gpu/dialect.h"
#include "compiler/runtime/core/products.h"
#include "compiler/runtime/device/cuda/cutlass.h"
#include "compiler/runtime/device/operators.h"
#include "compiler/runtime/device/toolkit.h"
#include "kernels/portable/sources.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

namespace gpu = runtime::gpu;

template <typename Problem>
Problem As(const std::string& bytes) {
  Problem problem;
  if (bytes.size() != sizeof problem) throw std::logic_error("Python's struct differs from C's");
  std::memcpy(&problem, bytes.data(), sizeof problem);
  return problem;
}

template <typename Problem, auto kRun>
void OnCpu(const std::string& problem, const std::string& cpu_level) {
  const auto own = As<Problem>(problem);
  PythonHost host;
  runtime::Context context(&host, IsaOf(cpu_level));
  runtime::LibraryThreads threads(context, true);
  kernels::GemmStatus status = kernels::GemmStatus::kOutOfMemory;
  try {
    status = kRun(context.isa, threads, own);
  } catch (const std::bad_alloc&) {
  }
  host.TakeGil();
  if (host.error) throw *host.error;
  if (threads.Finish(status)) throw std::bad_alloc();
}

template <typename Problem, auto kRun>
void Portably(const std::string& problem, gpu::Module& module, uintptr_t stream) {
  const gpu::Current current(module.device());
  kRun({module.device(), reinterpret_cast<void*>(stream)}, module, As<Problem>(problem));
}

bool OnGemmLibrary(const std::string& problem, gpu::Toolkit& driver, int device, uintptr_t handle) {
  const gpu::Stream stream{driver.Get(device), reinterpret_cast<void*>(handle)};
  const gpu::Current current(stream.device);
  gpu::GemmLibrary* gemms = driver.gemms;
  return gemms && gemms->Multiply(stream, As<docc_gemm>(problem));
}

}  // namespace

void BindOperators(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> unlocked;
  module.def("cpu_gemm", OnCpu<docc_gemm, kernels::ScaledGemm>);
  module.def("cpu_quantize", OnCpu<docc_quantization, kernels::Quantize>);
  module.def("portable_gemm", Portably<docc_gemm, gpu::ScaledGemm>, unlocked);
  module.def("portable_quantize", Portably<docc_quantization, gpu::Quantize>, unlocked);
  module.def("portable_source", [] { return DeviceFile(kernels::OperatorSource()); });
  module.def("cutlass_gemm", OnGemmLibrary, unlocked);
  module.def("use_cutlass", [](gpu::Toolkit& driver, const std::string& path) {
    driver.gemms = path.empty() ? nullptr : new gpu::Cutlass(path);
  });
}

}  // namespace docc::bindings
