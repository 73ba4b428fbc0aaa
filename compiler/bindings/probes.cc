#include "compiler/bindings/probes.h"

#include <pybind11/stl.h>

#include <cstring>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/recipe.h"
#include "compiler/runtime/core/team.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

py::tuple Tuple(const runtime::Sample& s) {
  return py::make_tuple(s.region, s.runs, s.thread, s.start, s.duration, s.operations, s.bytes,
                        s.counts);
}

// The first address of the memory that an owner stands for, and the one past its last.
std::pair<intptr_t, intptr_t> Extent(intptr_t given) {
  void* owner = reinterpret_cast<void*>(given);
  auto* array = static_cast<PyArrayObject*>(runtime::AdoptedObject(owner, DropObject));
  if (!array) return {given, given + runtime::Bytes(owner)};
  Signature signature;
  signature.Add(reinterpret_cast<PyObject*>(array));
  return signature.arrays.empty() ? std::pair<intptr_t, intptr_t>() : signature.arrays[0].Span();
}

}  // namespace

Probes::Probes(py::handle description) {
  if (description.is_none()) return;
  timeline_ = description.attr("timeline").cast<runtime::Timeline*>();
  if (!description.attr("capture").is_none()) capture_ = description.attr("capture");
}

Probes::Call::Call(const Probes& probes, PythonHost& host, runtime::Context& context,
                   runtime::gpu::Call* gpu)
    : context_(context) {
  host.capture = probes.capture_;
  if (probes.captures()) context.blocks.ClearNewMemory();
  if (probes.captures() && gpu) gpu->residence.ClearNewMemory();
  context.stopwatch = probes.timeline_ ? &stopwatch_.emplace(*probes.timeline_) : nullptr;
  if (gpu && stopwatch_)
    stopwatch_->wait = [gpu] { return gpu->Guard([&] { gpu->queue.Wait(); }); };
}

void BindProbes(py::module_& module) {
  using runtime::Timeline;
  py::class_<Timeline>(module, "Timeline")
      .def(py::init<bool>())
      .def("totals",
           [](const Timeline& self) {
             py::list list;
             for (const auto& [region, total] : self.totals()) list.append(Tuple(total));
             return list;
           })
      .def("runs",
           [](const Timeline& self) {
             py::list list;
             for (const runtime::Sample& run : self.runs()) list.append(Tuple(run));
             return list;
           })
      .def("clear", &Timeline::Clear);
  module.def("counters", [] {
    py::dict counts;
    const runtime::Counts now = runtime::ReadCounters(false);
    for (size_t k = 0; k < now.size(); ++k) counts[runtime::kCounterNames[k]] = now[k] >= 0;
    return counts;
  });
  module.def("extent", Extent);
  module.def("team_size", runtime::TeamSize);
}

}  // namespace docc::bindings
