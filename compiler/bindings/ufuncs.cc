// Lets generated code run the inner loop of one of NumPy's ufuncs, with no Python in between.

#include <pybind11/stl.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/numpy.h"
#include "compiler/runtime/core/call.h"
#include "compiler/runtime/core/library.h"

// Only the layout of a ufunc is needed, and none of its C API.
#define NO_IMPORT_UFUNC
#include <numpy/ufuncobject.h>

namespace py = pybind11;

namespace docc::bindings {
namespace {

constexpr int kMaxOperands = 3;
// After a loop over at least this many elements, poll the host for interrupts.
constexpr npy_intp kLongLoop = 1024;

// Compiled code outlives the process, so it names a ufunc by a hash and not by an address.
long KeyOf(const PyUFuncObject& ufunc) { return std::hash<std::string_view>()(ufunc.name) >> 2; }

// It is filled when the module is imported, and only read from then on.
std::unordered_map<long, const PyUFuncObject*>& Ufuncs() {
  static auto& ufuncs = *new std::unordered_map<long, const PyUFuncObject*>;
  return ufuncs;
}

// The position of the loop whose operands all have this type, or -1.
int LoopFor(const PyUFuncObject& ufunc, int type) {
  for (int k = 0; ufunc.nargs <= kMaxOperands && k < ufunc.ntypes; ++k) {
    const std::span types(ufunc.types + k * ufunc.nargs, ufunc.nargs);
    if (std::ranges::count(types, type) == ufunc.nargs && ufunc.functions[k]) return k;
  }
  return -1;
}

// The inputs are the ufunc's key, the type's number and the count of elements; then an offset and a
// step in bytes for each operand; then the operands' arrays, with the result's last.
int RunLoop(docc_context* context, const docc_word* inputs, docc_word*) {
  const auto found = Ufuncs().find(inputs[0].i);
  const int loop = found == Ufuncs().end() ? -1 : LoopFor(*found->second, inputs[1].i);
  if (loop < 0) return runtime::Context::Of(context).Fail(runtime::kHostFailed);
  const PyUFuncObject& ufunc = *found->second;
  const npy_intp count = inputs[2].i;
  const docc_word *places = inputs + 3, *arrays = places + 2 * ufunc.nargs;
  char* starts[kMaxOperands];
  npy_intp steps[kMaxOperands];
  for (int k = 0; k < ufunc.nargs; ++k) {
    starts[k] = static_cast<char*>(arrays[k].p) + places[2 * k].i;
    steps[k] = places[2 * k + 1].i;
  }
  ufunc.functions[loop](starts, &count, steps, ufunc.data ? ufunc.data[loop] : nullptr);
  return count >= kLongLoop ? docc_poll(context) : DOCC_OK;
}

}  // namespace

void BindUfuncs(py::module_& module) {
  const py::module_ numpy = py::module_::import("numpy");
  const py::type ufunc_type = numpy.attr("ufunc");
  for (const auto& [name, value] : py::dict(numpy.attr("__dict__"))) {
    if (!py::type::handle_of(value).is(ufunc_type)) continue;
    const auto* ufunc = reinterpret_cast<PyUFuncObject*>(value.inc_ref().ptr());
    if (!ufunc->core_enabled) Ufuncs()[KeyOf(*ufunc)] = ufunc;
  }
  runtime::ProvideExternal("ufunc", RunLoop);
  module.def("ufunc_key", [](py::handle given, int type) -> std::optional<long> {
    for (const auto& [key, ufunc] : Ufuncs()) {
      if (static_cast<const void*>(ufunc) == given.ptr() && LoopFor(*ufunc, type) >= 0) return key;
    }
    return std::nullopt;
  });
}

}  // namespace docc::bindings
