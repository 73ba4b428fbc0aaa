// NumPy's C API. One file defines DOCC_IMPORTS_NUMPY, and loads it.
#pragma once

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL docc_numpy_api
#ifndef DOCC_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif

#include <pybind11/pybind11.h>
// Python.h comes first.
#include <numpy/arrayobject.h>

namespace docc::bindings {

// Takes over a new reference, or throws the pending Python exception.
inline pybind11::object Checked(PyObject* object) {
  if (!object) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(object);
}

// Generated code sees a complex number as two reals, and counts strides in those.
inline npy_intp ComponentBytes(const PyArray_Descr* dtype) {
  return PyDataType_ELSIZE(dtype) / (dtype->kind == 'c' ? 2 : 1);
}

}  // namespace docc::bindings
