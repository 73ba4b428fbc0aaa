// Recipes as patterns, which take Python values apart into words. A pattern has one more kind of
// number: 's' is an int of under 48 bits, which counting cannot overflow.

#include "compiler/bindings/recipe.h"

namespace py = pybind11;

namespace docc::bindings {

bool Recipe::Match(py::handle value, docc_word* words, const Inputs& inputs) const {
  PyObject* given = value.ptr();
  switch (kind_) {
    case Kind::kObject:
      return value.is(object_) || (PyUnicode_CheckExact(given) &&
                                   PyUnicode_CheckExact(object_.ptr()) && value.equal(object_));
    case Kind::kInput:
      return value.is(inputs.values[word_]);
    case Kind::kNumber:
      return MatchNumber(given, words + word_);
    case Kind::kArray:
      return MatchArray(given, words + word_);
    case Kind::kReference:
      return (words[word_].i = inputs.references->AddressOf(value, family_));
    case Kind::kChoice:
      for (size_t k = 0; k < parts_.size(); ++k) {
        if (!parts_[k].Match(value, words, inputs)) continue;
        if (word_ >= 0) words[word_].i = k;
        return true;
      }
      return false;
    default:
      if (!py::type::handle_of(value).is(object_) || PyTuple_GET_SIZE(given) != std::ssize(parts_))
        return false;
      for (size_t k = 0; k < parts_.size(); ++k) {
        if (!parts_[k].Match(PyTuple_GET_ITEM(given, k), words, inputs)) return false;
      }
      return true;
  }
}

bool Recipe::MatchAll(std::span<PyObject* const> values, docc_word* words, int stride,
                      const Inputs& inputs) const {
  const bool is_float = kind_ == Kind::kNumber && number_kind_ == 'f' && object_.is_none();
  for (PyObject* value : values) {
    if (is_float && PyFloat_CheckExact(value)) {
      words[word_].f = PyFloat_AS_DOUBLE(value);
    } else if (!Match(value, words, inputs)) {
      return false;
    }
    words += stride;
  }
  return true;
}

bool Recipe::MatchNumber(PyObject* value, docc_word* words) const {
  const PyTypeObject* type = !object_.is_none()
                                 ? reinterpret_cast<PyArray_Descr*>(object_.ptr())->typeobj
                             : number_kind_ == 'f' ? &PyFloat_Type
                             : number_kind_ == 'c' ? &PyComplex_Type
                             : number_kind_ == 'b' ? &PyBool_Type
                                                   : &PyLong_Type;
  if (Py_TYPE(value) != type) return false;
  int overflows = 0;
  if (number_kind_ == 'f') {
    words[0].f = PyFloat_AsDouble(value);
  } else if (number_kind_ == 'c') {
    const Py_complex z = PyComplex_AsCComplex(value);
    words[0].f = z.real, words[1].f = z.imag;
  } else {
    words[0].i =
        number_kind_ == 'b' ? PyObject_IsTrue(value) : PyLong_AsLongAndOverflow(value, &overflows);
  }
  constexpr int64_t kSmall = int64_t{1} << 48;
  return !overflows && (number_kind_ != 's' || (-kSmall < words[0].i && words[0].i < kSmall));
}

bool Recipe::MatchArray(PyObject* value, docc_word* words) const {
  auto* array = reinterpret_cast<PyArrayObject*>(value);
  auto* dtype = reinterpret_cast<PyArray_Descr*>(object_.ptr());
  if (PyArray_NDIM(array) != ndim_ || !PyArray_EquivTypes(PyArray_DESCR(array), dtype) ||
      !PyArray_ISALIGNED(array) || bool(PyArray_ISWRITEABLE(array)) != writable_ ||
      (may_be_holder_ && !PyArray_IS_C_CONTIGUOUS(array))) {
    return false;
  }
  words[1].p = PyArray_DATA(array);
  for (int axis = 0; axis < ndim_; ++axis) {
    words[2 + axis].i = PyArray_DIM(array, axis);
    words[2 + ndim_ + axis].i = PyArray_STRIDE(array, axis) / ComponentBytes(dtype);
  }
  return true;
}

}  // namespace docc::bindings
