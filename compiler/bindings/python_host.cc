#include "compiler/bindings/python_host.h"

#include <pybind11/stl.h>

#include "compiler/runtime/os/cpu.h"
#include "compiler/runtime/os/os.h"

namespace py = pybind11;

namespace docc::bindings {

kernels::Isa IsaOf(const std::string& cpu_level) {
  for (const os::CpuLevel& level : os::CpuLevels()) {
    if (cpu_level == level.name) return level.isa;
  }
  throw py::value_error("unknown CPU level '" + cpu_level + "'");
}

void PythonHost::TakeGil() {
  if (PyThreadState* state = std::exchange(released_, nullptr)) PyEval_RestoreThread(state);
}

bool PythonHost::Poll() {
  constexpr auto kSignalInterval = std::chrono::milliseconds(50);
  if (keeps_gil) {
    if (!error && PyErr_CheckSignals() < 0) error.emplace();
    return !error;
  }
  const auto now = std::chrono::steady_clock::now();
  if (!released_ || now >= next_check_) {
    next_check_ = now + kSignalInterval;
    // Handlers run on the main thread alone.
    if (released_ && !os::IsMainThread()) return true;
    TakeGil();
    if (!error && PyErr_CheckSignals() < 0) error.emplace();
    released_ = PyEval_SaveThread();
  }
  return !error;
}

bool PythonHost::Order(const docc_word* keys, int key_words, uint64_t floats, bool reverse,
                       std::span<uint32_t> positions) {
  TakeGil();
  try {
    py::list objects, order;
    for (size_t k = 0; k < positions.size(); ++k) {
      py::tuple key(key_words);
      for (int word = 0; word < key_words; ++word, ++keys)
        key[word] = floats >> word & 1 ? py::cast(keys->f) : py::cast(keys->i);
      objects.append(key);
      order.append(k);
    }
    order.attr("sort")(py::arg("key") = objects.attr("__getitem__"), py::arg("reverse") = reverse);
    for (size_t k = 0; k < positions.size(); ++k) positions[k] = order[k].cast<uint32_t>();
  } catch (py::error_already_set& raised) {
    error = std::move(raised);
  }
  return !error;
}

bool PythonHost::Capture(int region, bool is_end, const docc_word* words) {
  TakeGil();
  try {
    if (capture) capture(region, is_end, reinterpret_cast<intptr_t>(words), spans);
  } catch (py::error_already_set& raised) {
    error = std::move(raised);
  }
  return !error;
}

void PythonHost::Raise(py::handle explain, const docc_context& context, bool may_start_over) const {
  py::tuple details(std::size(context.details));
  for (size_t i = 0; i < details.size(); ++i) details[i] = context.details[i];
  py::object cause = py::none();
  if (error) {
    cause = error->value();
    if (error->trace()) PyException_SetTraceback(cause.ptr(), error->trace().ptr());
  }
  const py::object raised = explain(context.site, py::make_tuple(context.file, context.line),
                                    py::make_tuple(context.caller_file, context.caller_line),
                                    details, cause, may_start_over);
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(raised.ptr())), raised.ptr());
  throw py::error_already_set();
}

}  // namespace docc::bindings
