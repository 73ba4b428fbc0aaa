#include "compiler/bindings/gpu.h"

#include <pybind11/stl.h>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/other_writers.h"
#include "compiler/bindings/recipe.h"
#include "compiler/runtime/device/toolkit.h"
#include "compiler/runtime/device/vendors/vendors.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

using namespace runtime::gpu;

void* Pointer(uintptr_t number) { return reinterpret_cast<void*>(number); }

// Makes the device current, runs `work` on the stream, and waits for the stream, without the GIL.
template <typename Work>
void AndWait(Toolkit& driver, int device, uintptr_t handle, Work work) {
  const py::gil_scoped_release release;
  const Stream stream{driver.Get(device), Pointer(handle)};
  const Current current(stream.device);
  work(stream);
  stream.Synchronize();
}

}  // namespace

Stream StreamOf(py::handle placement) {
  return {placement.attr("driver").cast<Toolkit&>().Get(placement.attr("device").cast<int>()),
          Pointer(placement.attr("stream").cast<uintptr_t>())};
}

Elements ElementsOf(PyArrayObject* array) {
  Elements elements{PyArray_BYTES(array),
                    PyArray_ITEMSIZE(array),
                    {},
                    PyArray_ISWRITEABLE(array),
                    HasOtherWriters(array)};
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    elements.axes.push_back({PyArray_DIM(array, axis), PyArray_STRIDE(array, axis)});
  return elements;
}

void Report(py::handle placement, const Call& call) {
  placement.attr("report")(call.error, call.residence.copied_arguments(), call.host_work);
  const std::string problem = Toolkit::Of(call.queue.stream()).blas.TakeProblem();
  if (problem.empty()) return;
  py::module_::import("docc._errors")
      .attr("warn_of_speed")(
          "Matrix products run on docc's slower tiled kernel, as the vendor's BLAS cannot be "
          "used: " +
          problem);
}

void BindGpu(py::module_& module) {
  py::class_<Module>(module, "GpuModule");
  py::class_<DeviceMemory>(module, "GpuMemory")
      .def_property_readonly("address", [](const DeviceMemory& self) {
        return reinterpret_cast<uintptr_t>(self.data());
      });
  py::class_<Toolkit, std::unique_ptr<Toolkit, py::nodelete>>(module, "GpuDriver")
      .def(py::init([](const std::string& target, const std::string& library,
                       const std::vector<std::string>& blas, const std::string& memory) {
        for (const Vendor* vendor : kVendors) {
          if (vendor->target == target) return new Toolkit(*vendor, library, blas, memory);
        }
        throw py::value_error("unknown GPU target '" + target + "'");
      }))
      .def_property_readonly("library", &Driver::library)
      .def("architecture", [](Toolkit& self, int device) { return self.Get(device).architecture; })
      .def("current_device", &Driver::CurrentOrdinal)
      .def("device_of",
           [](Toolkit& self, uintptr_t address) { return self.OrdinalOf(Pointer(address)); })
      .def("load", [](Toolkit& self, int device, const std::string& path,
                      int warp) { return std::make_unique<Module>(self.Get(device), path, warp); })
      .def("allocate",
           [](Toolkit& self, int device, uintptr_t stream, size_t bytes) {
             const Current current(self.Get(device));
             try {
               return std::make_unique<DeviceMemory>(Stream{self.Get(device), Pointer(stream)},
                                                     bytes);
             } catch (const OutOfMemory& full) {
               PyErr_SetString(PyExc_MemoryError, full.what());
               throw py::error_already_set();
             }
           })
      .def("upload",
           [](Toolkit& self, int device, uintptr_t stream, uintptr_t to, uintptr_t from,
              size_t bytes) {
             AndWait(self, device, stream,
                     [&](auto& s) { s.Upload(Pointer(to), Pointer(from), bytes); });
           })
      .def("download",
           [](Toolkit& self, int device, uintptr_t stream, uintptr_t to, uintptr_t from,
              size_t bytes) {
             AndWait(self, device, stream,
                     [&](auto& s) { s.Download(Pointer(to), Pointer(from), bytes); });
           })
      .def("synchronize", [](Toolkit& self, int device, uintptr_t stream) {
        AndWait(self, device, stream, [](auto&) {});
      });
  module.def("is_new_array", [](py::handle array) {
    const py::object base = array.attr("base");
    return PyCapsule_IsValid(base.ptr(), kCapsuleName) &&
           runtime::AdoptedObject(PyCapsule_GetPointer(base.ptr(), kCapsuleName));
  });
  module.def("kernel_source", [](const std::string& library) {
    return std::string(static_cast<const char*>(FindSymbol(OpenLibrary(library), "docc_kernels")));
  });
}

}  // namespace docc::bindings
