// What calls on a GPU target share.
#pragma once

#include "compiler/bindings/numpy.h"
#include "compiler/runtime/device/call.h"

namespace docc::bindings {

// Where a call runs, from a docc._jit.devices.placement.Placement.
runtime::gpu::Stream StreamOf(pybind11::handle placement);

runtime::gpu::Elements ElementsOf(PyArrayObject* array);

// Tells the placement how the call went. That may warn, and raises the driver's failure.
void Report(pybind11::handle placement, const runtime::gpu::Call& call);

}  // namespace docc::bindings
