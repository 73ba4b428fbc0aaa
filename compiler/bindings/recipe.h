// Turns the words that generated code gives into a Python value.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/bindings/signature.h"

namespace docc::bindings {

// Translates between Python's objects and those on the heap, which come in numbered families.
class ReferenceCodec {
 public:
  virtual pybind11::object ObjectAt(int64_t address, int family) = 0;
  // Zero if the object is not of the family.
  virtual int64_t AddressOf(pybind11::handle object, int family) = 0;

 protected:
  ~ReferenceCodec() = default;
};

// What a call was given. Results may be views of it, or the values themselves.
struct Inputs {
  const Signature& signature;
  std::span<const pybind11::object> values;
  pybind11::handle convert = {};  // If there is one, each array that is built goes through it.
  ReferenceCodec* references = nullptr;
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
//   ("reference", word, family)        to a list, a dict or an object on the heap
//   ("choice", word, recipes)          the word says which one
//   ("call", function, recipes)        None builds a tuple
// A tuple that occurs twice in a recipe gives one object.
//
// As a pattern, a recipe takes a value apart into words. A "call" then has a class of tuples for
// its function, a "choice" with word -1 records nothing, and `may_be_holder` asks for a dense
// array.
class Recipe {
 public:
  explicit Recipe(pybind11::handle description);

  pybind11::object Build(const docc_word* words, const Inputs& inputs) const;
  // False if the value does not fit the pattern. An array's owner is left to the caller.
  bool Match(pybind11::handle value, docc_word* words, const Inputs& inputs) const;
  // Each value's words start `stride` after those of the one before.
  bool MatchAll(std::span<PyObject* const> values, docc_word* words, int stride,
                const Inputs& inputs) const;

  const Recipe& part(size_t position) const { return parts_.at(position); }
  // Whether what it builds may lead to a list, a dict or an object that the call was given.
  bool may_reach_objects() const { return may_reach_objects_; }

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
  bool MatchNumber(PyObject* value, docc_word* words) const;
  bool MatchArray(PyObject* value, docc_word* words) const;

  enum class Kind { kObject, kInput, kNumber, kArray, kReference, kChoice, kCall } kind_;
  pybind11::handle description_;
  bool is_repeated_ = false;
  bool has_several_arrays_ = false;
  bool may_reach_objects_ = false;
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
