#define DOCC_IMPORTS_NUMPY
#include "compiler/bindings/bindings.h"
#include "compiler/bindings/numpy.h"

PYBIND11_MODULE(_core, module) {
  if (PyArray_ImportNumPyAPI() < 0) throw pybind11::error_already_set();
  docc::bindings::BindExpressions(module);
  docc::bindings::BindBuilder(module);
  docc::bindings::BindCollections(module);
  docc::bindings::BindDispatcher(module);
  docc::bindings::BindGpu(module);
  docc::bindings::BindMachine(module);
  docc::bindings::BindOperators(module);
  docc::bindings::BindPipeline(module);
  docc::bindings::BindProbes(module);
  docc::bindings::BindProgram(module);
  docc::bindings::BindReport(module);
  docc::bindings::BindUfuncs(module);
}
