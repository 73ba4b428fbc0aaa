// The parts of the extension module docc._core. docc/_core.pyi describes them.
#pragma once

#include <pybind11/pybind11.h>

namespace docc::bindings {

void BindBuilder(pybind11::module_& module);
void BindCollections(pybind11::module_& module);
void BindDispatcher(pybind11::module_& module);
void BindExpressions(pybind11::module_& module);
void BindGpu(pybind11::module_& module);
void BindMachine(pybind11::module_& module);
void BindOperators(pybind11::module_& module);
void BindPipeline(pybind11::module_& module);
void BindProbes(pybind11::module_& module);
void BindProgram(pybind11::module_& module);
void BindReport(pybind11::module_& module);
void BindUfuncs(pybind11::module_& module);

}  // namespace docc::bindings
