// Whether the caller has asked NumPy to raise on floating-point errors, which compiled code cannot.
#pragma once

#include <pybind11/pybind11.h>

namespace docc::bindings {

// `errstate` is NumPy's context variable, and `warnings` the globals of that module. `judge` gets
// the warning filters as a tuple, and is asked again only when they or the variable have changed.
void WatchStrictness(pybind11::handle errstate, pybind11::dict warnings, pybind11::handle judge);

bool CallerIsStrict();

}  // namespace docc::bindings
