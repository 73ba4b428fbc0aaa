#include "compiler/bindings/recipe.h"

#include <algorithm>

#include "compiler/bindings/array_memory.h"
#include "compiler/runtime/core/heap.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

PyArrayObject* AsArray(py::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// Where an array's elements are.
struct Layout {
  Layout(const docc_word* words, py::handle type, int ndim)
      : owner(words[0].p),
        data(words[1].p),
        dtype(reinterpret_cast<PyArray_Descr*>(type.ptr())),
        ndim(ndim) {
    for (int axis = 0; axis < ndim; ++axis) {
      shape[axis] = words[2 + axis].i;
      strides[axis] = words[2 + ndim + axis].i * ComponentBytes(dtype);
    }
  }

  // Whether the memory is a block of the runtime's that no array owns yet.
  bool IsUnclaimed() const {
    return reinterpret_cast<uintptr_t>(owner) % 2 == 0 && !runtime::AdoptedObject(owner) &&
           !runtime::Holder(owner);
  }

  // Whether the elements are all of the block, each once. What a mask selects has a spare row.
  bool FillsBlock(int spare_rows = 0) const {
    size_t row = PyDataType_ELSIZE(dtype);
    for (int axis = 1; axis < ndim; ++axis) row *= shape[axis];
    const size_t bytes = ndim ? row * shape[0] : row;
    if (data != owner || bytes + spare_rows * row != runtime::Bytes(owner)) return false;
    // From the shortest stride on, each must be the bytes that the axes before it span.
    for (size_t span = PyDataType_ELSIZE(dtype); span < bytes;) {
      int axis = 0;
      while (axis < ndim && (shape[axis] == 1 || strides[axis] != static_cast<npy_intp>(span)))
        ++axis;
      if (axis == ndim) return false;
      span *= shape[axis];
    }
    return true;
  }

  bool Describes(PyArrayObject* array) const {
    bool same = PyArray_DATA(array) == data && PyArray_NDIM(array) == ndim &&
                PyArray_EquivTypes(PyArray_DESCR(array), dtype);
    for (int axis = 0; same && axis < ndim; ++axis) {
      same = PyArray_DIM(array, axis) == shape[axis] &&
             (shape[axis] == 1 || PyArray_STRIDE(array, axis) == strides[axis]);
    }
    return same;
  }

  // It neither owns its memory nor has a base yet.
  py::object NewArray(bool writable) const {
    Py_INCREF(dtype);
    return Checked(PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, shape, strides, data,
                                        writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  }

  py::object NewHolder() const {
    py::object array = NewArray(true);
    GiveBlock(AsArray(array));
    return array;
  }

  void* owner;
  void* data;
  PyArray_Descr* dtype;
  int ndim;
  npy_intp shape[NPY_MAXDIMS], strides[NPY_MAXDIMS];
};

// What must stay alive for as long as an array with this layout does.
py::object Keeper(const Layout& layout, const Inputs& inputs) {
  void* const owner = layout.owner;
  const auto number = reinterpret_cast<uintptr_t>(owner);
  if (number % 2) {
    const auto array =
        std::ranges::find(inputs.signature.arrays, number / 2, &Signature::Array::position);
    return py::reinterpret_borrow<py::object>(reinterpret_cast<PyObject*>(array->object));
  }
  if (void* object = runtime::AdoptedObject(owner, DropObject)) {
    return py::reinterpret_borrow<py::object>(static_cast<PyObject*>(object));
  }
  if (layout.IsUnclaimed()) {
    // The array that this is a view of was never handed to Python. A flat one takes its place.
    Layout whole = layout;
    whole.data = owner;
    whole.ndim = 1;
    whole.strides[0] = PyDataType_ELSIZE(layout.dtype);
    whole.shape[0] = runtime::Bytes(owner) / whole.strides[0];
    return whole.NewHolder();
  }
  if (!runtime::AdoptedObject(owner))
    return py::reinterpret_borrow<py::object>(static_cast<PyObject*>(runtime::Holder(owner)));
  py::object capsule = Checked(PyCapsule_New(owner, kCapsuleName, [](PyObject* self) {
    runtime::Unshare(PyCapsule_GetPointer(self, kCapsuleName));
  }));
  runtime::Share(owner);
  return capsule;
}

}  // namespace

void DropObject(void* object) {
  const py::gil_scoped_acquire gil;
  Py_DECREF(static_cast<PyObject*>(object));
}

struct Recipe::Building {
  const docc_word* words;
  const Inputs& inputs;
  std::vector<py::object> holders;
  std::vector<void*> owners;                                // Of each array, if there are several.
  std::vector<std::pair<py::handle, py::object>> repeated;  // By their descriptions.
};

Recipe::Recipe(py::handle description) {
  Occurrences seen;
  *this = Recipe(description, seen);
  Survey(seen);
}

Recipe::Recipe(py::handle description, Occurrences& seen) : description_(description) {
  ++seen[description.ptr()];
  const auto fields = description.cast<py::tuple>();
  const auto kind = fields[0].cast<std::string>();
  if (kind == "object" || kind == "call") {
    kind_ = kind == "object" ? Kind::kObject : Kind::kCall;
    object_ = fields[1];
  } else {
    word_ = fields[1].cast<int>();
    kind_ = kind == "input"       ? Kind::kInput
            : kind == "number"    ? Kind::kNumber
            : kind == "array"     ? Kind::kArray
            : kind == "reference" ? Kind::kReference
                                  : Kind::kChoice;
  }
  if (kind_ == Kind::kNumber) {
    number_kind_ = fields[2].cast<char>();
    object_ = fields[3];
  } else if (kind_ == Kind::kArray) {
    object_ = fields[2];
    ndim_ = fields[3].cast<int>();
    writable_ = fields[4].cast<bool>();
    may_be_input_ = fields[5].cast<bool>();
    may_be_holder_ = fields[6].cast<bool>();
  } else if (kind_ == Kind::kReference) {
    family_ = fields[2].cast<int>();
  } else if (kind_ == Kind::kChoice || kind_ == Kind::kCall) {
    for (py::handle part : fields[2]) parts_.push_back(Recipe(part, seen));
  }
}

// Returns the number of arrays.
int Recipe::Survey(const Occurrences& seen) {
  int arrays = kind_ == Kind::kArray;
  for (Recipe& part : parts_) arrays += part.Survey(seen);
  is_repeated_ = seen.at(description_.ptr()) > 1;
  has_several_arrays_ = arrays > 1;
  may_reach_objects_ = kind_ == Kind::kInput || kind_ == Kind::kReference ||
                       std::ranges::any_of(parts_, &Recipe::may_reach_objects_);
  return arrays;
}

py::object Recipe::Build(const docc_word* words, const Inputs& inputs) const {
  if (kind_ == Kind::kNumber) return BuildNumber(words + word_);
  Building building{words, inputs};
  if (has_several_arrays_) BuildHolders(building);
  return BuildAnew(building);
}

// In `a[1:], a`, the second array must exist before the first can have it as its base.
void Recipe::BuildHolders(Building& building) const {
  if (kind_ == Kind::kChoice) return parts_.at(building.words[word_].i).BuildHolders(building);
  for (const Recipe& part : parts_) part.BuildHolders(building);
  if (kind_ != Kind::kArray) return;
  building.owners.push_back(building.words[word_].p);
  if (!writable_ || !may_be_holder_) return;
  const Layout layout(building.words + word_, object_, ndim_);
  if (layout.IsUnclaimed() && layout.FillsBlock()) building.holders.push_back(layout.NewHolder());
}

py::object Recipe::BuildOnce(Building& building) const {
  if (!is_repeated_) return BuildAnew(building);
  for (const auto& [description, built] : building.repeated) {
    if (description.is(description_)) return built;
  }
  py::object built = BuildAnew(building);
  building.repeated.emplace_back(description_, built);
  return built;
}

py::object Recipe::BuildAnew(Building& building) const {
  const docc_word* words = building.words;
  const Inputs& inputs = building.inputs;
  auto converted = [&](py::object value) {
    return inputs.convert && PyArray_CheckExact(value.ptr()) ? inputs.convert(value) : value;
  };
  switch (kind_) {
    case Kind::kObject:
      return py::reinterpret_borrow<py::object>(object_);
    case Kind::kInput:
      return converted(inputs.values[word_]);
    case Kind::kNumber:
      return BuildNumber(words + word_);
    case Kind::kArray:
      return converted(BuildArray(building));
    case Kind::kReference:
      return inputs.references->ObjectAt(words[word_].i, family_);
    case Kind::kChoice:
      return parts_.at(words[word_].i).BuildOnce(building);
    default: {
      py::tuple items(parts_.size());
      for (size_t i = 0; i < parts_.size(); ++i) items[i] = parts_[i].BuildOnce(building);
      return object_.is_none() ? std::move(items)
                               : Checked(PyObject_CallObject(object_.ptr(), items.ptr()));
    }
  }
}

py::object Recipe::BuildNumber(const docc_word* words) const {
  auto* dtype = object_.is_none() ? nullptr : reinterpret_cast<PyArray_Descr*>(object_.ptr());
  const bool in_word =
      number_kind_ != 'c' && dtype && (number_kind_ != 'f' || dtype->type_num == NPY_DOUBLE);
  // The machine is little-endian, so a narrow integer is the start of its word.
  if (in_word) return Checked(PyArray_Scalar(const_cast<docc_word*>(words), dtype, nullptr));
  py::object number =
      Checked(number_kind_ == 'b'   ? PyBool_FromLong(words[0].i)
              : number_kind_ == 'i' ? PyLong_FromLong(words[0].i)
              : number_kind_ == 'f' ? PyFloat_FromDouble(words[0].f)
                                    : PyComplex_FromDoubles(words[0].f, words[1].f));
  return dtype ? py::handle(reinterpret_cast<PyObject*>(dtype->typeobj))(number) : number;
}

py::object Recipe::BuildArray(const Building& building) const {
  const Layout layout(building.words + word_, object_, ndim_);
  if (writable_ && layout.IsUnclaimed() &&
      (layout.FillsBlock() ||
       (layout.FillsBlock(1) && std::ranges::count(building.owners, layout.owner) < 2))) {
    return layout.NewHolder();
  }
  py::object keeper = Keeper(layout, building.inputs);
  bool writable = writable_;
  if (PyArray_Check(keeper.ptr())) {
    PyArrayObject* base = AsArray(keeper);
    const bool is_holder = PyArray_DATA(base) == layout.owner;
    if ((is_holder ? may_be_holder_ && writable_ : may_be_input_) && layout.Describes(base))
      return keeper;
    writable &= PyArray_ISWRITEABLE(base);
  }
  py::object array = layout.NewArray(writable);
  if (PyArray_SetBaseObject(AsArray(array), keeper.release().ptr()) < 0)
    throw py::error_already_set();
  return array;
}

}  // namespace docc::bindings
