#include "compiler/bindings/signature.h"

#include <algorithm>
#include <cstdlib>

namespace py = pybind11;

namespace docc::bindings {
namespace {

bool IsSupported(const PyArray_Descr* dtype) {
  const int type = dtype->type_num;
  return (type <= NPY_DOUBLE || type == NPY_HALF || type == NPY_CFLOAT || type == NPY_CDOUBLE) &&
         PyArray_ISNBO(dtype->byteorder);
}

// Other subclasses change what the operators mean.
bool IsPlainArray(PyObject* value) {
  if (PyArray_CheckExact(value)) return true;
  if (Py_TYPE(value)->tp_base != &PyArray_Type) return false;
  static PyObject* const memmap =
      py::object(py::module_::import("numpy").attr("memmap")).release().ptr();
  return reinterpret_cast<PyObject*>(Py_TYPE(value)) == memmap;
}

}  // namespace

Signature::Signature(std::pmr::memory_resource* memory)
    : key(memory), words(memory), arrays(memory) {
  key.reserve(200);
  words.reserve(64);
  arrays.reserve(8);
}

void Signature::Truncate(const Size& size) {
  key.resize(size.key);
  words.resize(size.words);
  arrays.resize(size.arrays);
}

void Signature::Add(PyObject* value) {
  // Every call has a function among its values, and its type needs only one byte.
  if (PyFunction_Check(value)) return key.push_back('F');
  if (IsPlainArray(value) ? AddArray(reinterpret_cast<PyArrayObject*>(value)) : AddScalar(value))
    return;
  const PyTypeObject* type = Py_TYPE(value);
  key.append("O").append(reinterpret_cast<const char*>(&type), sizeof type);
}

bool Signature::AddScalar(PyObject* value) {
  char kind;
  if (PyFloat_CheckExact(value)) {
    key += kind = 'f';
  } else if (PyLong_CheckExact(value)) {
    int overflow;
    const long number = PyLong_AsLongAndOverflow(value, &overflow);
    if (overflow) return false;
    key += 'i';
    words.push_back({.i = number});
    return true;
  } else if (PyBool_Check(value)) {
    key += kind = 'b';
  } else if (PyComplex_CheckExact(value)) {
    key += kind = 'c';
  } else if (PyArray_CheckAnyScalarExact(value)) {
    const py::object owner = Checked(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(value)));
    const auto* dtype = reinterpret_cast<PyArray_Descr*>(owner.ptr());
    if (!IsSupported(dtype)) return false;
    key.append({'S', kind = dtype->kind, static_cast<char>(PyDataType_ELSIZE(dtype))});
  } else {
    return false;
  }
  if (kind == 'f') {
    words.push_back({.f = PyFloat_AsDouble(value)});
  } else if (kind == 'b') {
    words.push_back({.i = PyObject_IsTrue(value)});
  } else if (kind == 'c') {
    const Py_complex z = PyComplex_AsCComplex(value);
    words.insert(words.end(), {{.f = z.real}, {.f = z.imag}});
  } else if (kind == 'u') {
    words.push_back({.i = static_cast<long>(PyLong_AsUnsignedLongMask(value))});
  } else {
    words.push_back({.i = PyLong_AsLong(value)});
  }
  return true;
}

bool Signature::AddArray(PyArrayObject* object) {
  const PyArray_Descr* dtype = PyArray_DESCR(object);
  if (!IsSupported(dtype) || !PyArray_ISALIGNED(object)) return false;
  const npy_intp item = PyDataType_ELSIZE(dtype), component = ComponentBytes(dtype);
  const npy_intp *shape = PyArray_DIMS(object), *strides = PyArray_STRIDES(object);
  const int ndim = PyArray_NDIM(object);

  Array& array = arrays.emplace_back();
  array.object = object;
  array.position = std::ssize(words);
  array.begin = array.end = PyArray_BYTES(object);
  bool empty = false, broadcast = false;
  for (int axis = 0; axis < ndim; ++axis) {
    if (shape[axis] == 1) continue;
    array.axes[array.rank++] = axis;
    empty |= shape[axis] == 0;
    broadcast |= strides[axis] == 0;
    (strides[axis] < 0 ? array.begin : array.end) += strides[axis] * (shape[axis] - 1);
  }
  array.end += item;
  if (empty) array.begin = array.end = nullptr;
  char* const last = array.axes + array.rank;
  if (!PyArray_IS_C_CONTIGUOUS(object) && !broadcast) {
    std::stable_sort(array.axes, last,
                     [&](int a, int b) { return std::abs(strides[a]) > std::abs(strides[b]); });
  }
  npy_intp span = item;
  for (const char* axis = last; !empty && axis-- != array.axes;) {
    const npy_intp stride = strides[int{*axis}];
    if (stride != span)
      array.density = std::max(array.density, axis + 1 == last ? kStrided : kUnitInnerStride);
    array.overlaps_itself |= std::abs(stride) < span;
    span += std::abs(stride) * (shape[int{*axis}] - 1);
  }

  words.push_back({.p = PyArray_DATA(object)});
  for (const char* axis = array.axes; axis != last; ++axis) {
    words.push_back({.i = shape[int{*axis}]});
    words.push_back(
        {.i = component == 8 ? strides[int{*axis}] / 8 : strides[int{*axis}] / component});
  }
  key.append({'A', dtype->kind, static_cast<char>(item), static_cast<char>(ndim),
              static_cast<char>(array.rank),
              static_cast<char>(array.density + 4 * array.overlaps_itself +
                                8 * !PyArray_ISWRITEABLE(object))});
  key.append(array.axes, array.rank);
  for (size_t other = 0; other + 1 < arrays.size(); ++other)
    key += array.Overlaps(arrays[other]) ? '1' : '0';
  return true;
}

}  // namespace docc::bindings
