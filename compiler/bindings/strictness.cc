#include "compiler/bindings/strictness.h"

#include <algorithm>
#include <span>

#include "compiler/bindings/numpy.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

// The references are never dropped, as the interpreter may be gone when statics are destroyed.
struct Watch {
  PyObject *errstate, *warnings, *filters_name, *judge;
  // What was judged last. Holding on to it keeps other objects from getting the same addresses.
  PyObject *settings, *filters;
  bool is_strict;
} watch;

std::span<PyObject*> Items(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<size_t>(Py_SIZE(sequence))};
}

}  // namespace

void WatchStrictness(py::handle errstate, py::dict warnings, py::handle judge) {
  watch = {errstate.inc_ref().ptr(), warnings.release().ptr(),
           Checked(PyUnicode_InternFromString("filters")).release().ptr(), judge.inc_ref().ptr()};
}

bool CallerIsStrict() {
  PyObject* found;
  if (PyContextVar_Get(watch.errstate, Py_None, &found) < 0) throw py::error_already_set();
  auto settings = py::reinterpret_steal<py::object>(found);
  PyObject* filters = PyDict_GetItemWithError(watch.warnings, watch.filters_name);
  if (!filters || !PyList_Check(filters)) throw std::runtime_error("warnings.filters is no list");
  if (found == watch.settings && std::ranges::equal(Items(filters), Items(watch.filters)))
    return watch.is_strict;
  py::object snapshot = Checked(PyList_AsTuple(filters));
  const bool is_strict = Checked(PyObject_CallOneArg(watch.judge, snapshot.ptr())).cast<bool>();
  // Dropping the old objects can run any code, so that waits until all three fields are set.
  const auto old_settings =
      py::reinterpret_steal<py::object>(std::exchange(watch.settings, settings.release().ptr()));
  const auto old_filters =
      py::reinterpret_steal<py::object>(std::exchange(watch.filters, snapshot.release().ptr()));
  return watch.is_strict = is_strict;
}

}  // namespace docc::bindings
