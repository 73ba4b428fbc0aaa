// Turns the words that generated code gives into a Python value.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/bindings/signature.h"

namespace docc::bindings {

// What a call was given. Results may be views of it, or the values themselves.
struct Inputs {
  const Signature& signature;
  std::span<const pybind11::object> values;
  pybind11::handle convert = {};  // If there is one, each array that is built goes through it.
  // Gives the object for a reference, from its address and the number of its family.
  const std::function<pybind11::object(int64_t, int)>* find = nullptr;
};

// The name of the capsule that is an array's base when the GPU runtime manages its memory.
inline constexpr const char* kCapsuleName = "docc.array_memory";

// Takes the GIL and releases the Python object that a block has adopted.
void DropObject(void* object);

// Says how to build a Python value. It is read from one of these tuples, which must outlive it:
//   ("object", value)
//   ("input", index)
//   ("number", word, kind, dtype)      kind is one of "bifc"; a dtype of None means Python's own
//   ("array", word, dtype, ndim, writable, may_be_input, may_be_holder)
//                                      a slot, then the extents, then the strides. The flags say
//                                      which existing array it may be, if it has the same layout
//   ("reference", word, family)        only in the items of a list, a dict or an object
//   ("choice", word, recipes)          the word says which one
//   ("call", function, recipes)        None builds a tuple
// A tuple that occurs twice in a recipe gives one object.
class Recipe {
 public:
  explicit Recipe(pybind11::handle description);

  pybind11::object Build(const docc_word* words, const Inputs& inputs) const;

 private:
  struct Building;
  using Occurrences = std::unordered_map<PyObject*, int>;

  Recipe(pybind11::handle description, Occurrences& seen);
  int Survey(const Occurrences& seen);
  void BuildHolders(Building& building) const;
  pybind11::object BuildOnce(Building& building) const;
  pybind11::object BuildAnew(Building& building) const;
  pybind11::object BuildNumber(const docc_word* words) const;
  pybind11::object BuildArray(const Building& building) const;

  enum class Kind { kObject, kInput, kNumber, kArray, kReference, kChoice, kCall } kind_;
  pybind11::handle description_;
  bool is_repeated_ = false;
  bool has_several_arrays_ = false;
  pybind11::handle object_;
  int word_ = 0;
  char number_kind_ = 0;
  int ndim_ = 0;
  int family_ = 0;
  bool writable_ = true;
  bool may_be_input_ = false;
  bool may_be_holder_ = false;
  std::vector<Recipe> parts_;
};

}  // namespace docc::bindings
