// Copies lists, dicts and objects between Python and the heap of compiled code.

#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "compiler/bindings/recipe.h"
#include "compiler/runtime/collections/containers.h"

namespace docc::bindings {

// The containers, objects or arrays on the heap that have one layout. It borrows from a
// docc.python._heap.description.FamilyDescription, which explains the fields.
struct HeapFamily {
  enum Kind { kList, kTuple, kDeque, kDict, kSet, kText, kObject, kArray };
  struct Attribute {
    pybind11::handle name;
    bool is_slot, is_assigned;
  };

  explicit HeapFamily(pybind11::handle description);

  Kind kind;
  pybind11::handle type, make, accepts;
  std::vector<Attribute> attributes;
  runtime::ItemShape shape;
  Recipe recipe, pattern;
  bool changes;
};

// It borrows from a docc.python._heap.description.HeapDescription.
struct HeapDescription {
  explicit HeapDescription(pybind11::handle description);

  std::vector<HeapFamily> families;
  std::vector<std::pair<int, int>> roots;
  std::vector<int> apart;
  pybind11::handle unbound, starts_over;
};

// The Python side of one call's heap.
class HeapObjects final : public ReferenceCodec {
 public:
  HeapObjects(const HeapDescription& description, const Inputs& inputs, runtime::Context& context);

  // Copies the roots to the heap, with all that they refer to. False if something has another type
  // than the code was compiled for. Throws `starts_over` for objects that cannot be copied apart.
  bool CopyIn();
  int64_t copied_items() const { return copied_items_; }
  bool may_change_originals() const { return may_change_originals_; }
  void ForEachArray(const std::function<void(PyArrayObject*)>& visit) const;
  // Gives the originals what their copies now hold. An item that is as it was stays the same
  // object.
  void CopyBack();

  // A result, or the arguments of a host call. The heap may have changed since the last one.
  pybind11::object Build(const Recipe& recipe, const docc_word* words,
                         pybind11::handle convert = {});

  // On a GPU target, turns the slot at the start of an array's block into one of the host's.
  std::function<void(docc_word*)> bring_to_host;

  pybind11::object ObjectAt(int64_t address, int family) override;
  int64_t AddressOf(pybind11::handle object, int family) override;

 private:
  struct Pair {
    pybind11::object object;
    runtime::Reference address;
    const HeapFamily* family;
    // Of an original that may change: where `before_` has the words of its items, and their number.
    size_t first_word = 0;
    int64_t items = 0;
  };

  runtime::Reference NewCopy(pybind11::handle object, const HeapFamily& family);
  bool FillCopy(const Pair& pair);
  bool FillRecord(const Pair& pair);
  void FillPending();
  void Remember(Pair& pair);
  bool IsAsBefore(const Pair& pair, int64_t position) const;
  bool HasTwoViewsOfANamespace() const;
  void FillObject(const Pair& pair, bool is_original);
  void FillSequence(const Pair& pair);
  void FillTable(const Pair& pair);
  pybind11::object Items(const Pair& pair, int64_t from = 0);

  const HeapDescription& description_;
  Inputs inputs_;
  runtime::Context& context_;
  int64_t copied_items_ = 0;
  bool may_change_originals_ = false;

  std::vector<Pair> originals_;
  std::vector<int64_t> before_;
  // The positions in `originals_`: of the objects that may be met twice, and by address.
  std::unordered_map<PyObject*, size_t> by_object_;
  std::unordered_map<runtime::Reference, size_t> by_address_;

  // Each new object is made empty and filled later, so cycles and long chains need no recursion.
  std::unordered_map<runtime::Reference, pybind11::object> made_;
  std::vector<Pair> pending_;
};

}  // namespace docc::bindings
