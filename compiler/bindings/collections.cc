// Turns the lists, dicts and objects of compiled code into Python's.

#include <pybind11/stl.h>

#include <cstddef>
#include <optional>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/recipe.h"
#include "compiler/runtime/collections/containers.h"
#include "compiler/runtime/collections/externals.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

using runtime::At;
using runtime::Container;
using runtime::Reference;

// The containers or objects whose items have one layout. It is read from the tuple
// (make, fill, words, recipe). `make()` gives an empty object, and `recipe` builds one item.
// `fill` is "list", "deque", "dict" or "set"; or for an object, the names of its attributes.
struct Family {
  explicit Family(const py::tuple& fields)
      : make(fields[0]), fill(fields[1]), words(fields[2].cast<int>()), recipe(fields[3]) {
    if (py::isinstance<py::str>(fill)) kind = fill.cast<std::string>();
  }

  py::object make, fill;
  std::string kind;
  int words;
  Recipe recipe;
};

// Makes each object empty first and fills it later, so cycles and long chains need no recursion.
class Reader {
 public:
  Reader(py::dict made, py::tuple families, const py::tuple& constants, py::handle unbound)
      : made_(std::move(made)),
        descriptions_(std::move(families)),
        families_(descriptions_.size()),
        constants_(constants.cast<std::vector<py::object>>()),
        unbound_(unbound) {}

  py::object Read(Reference address, int family) {
    py::object result = Find(address, family);
    while (!pending_.empty()) {
      const Pending next = std::move(pending_.back());
      pending_.pop_back();
      next.family->kind.empty() ? FillObject(next) : FillContainer(next);
    }
    return result;
  }

 private:
  struct Pending {
    py::object object;
    Reference address;
    const Family* family;
  };

  py::object Find(Reference address, int number) {
    if (!address) return py::none();
    const py::int_ key(address);
    if (PyObject* found = PyDict_GetItem(made_.ptr(), key.ptr()))
      return py::reinterpret_borrow<py::object>(found);
    std::optional<Family>& family = families_[number];
    if (!family) family.emplace(descriptions_[number].cast<py::tuple>());
    const py::object object = family->make();
    made_[key] = object;
    pending_.push_back({object, address, &*family});
    return object;
  }

  static void Check(int status) {
    if (status < 0) throw py::error_already_set();
  }

  void FillObject(const Pending& target) {
    const py::tuple names = target.family->fill;
    const py::tuple values = target.family->recipe.Build(At<docc_word>(target.address), inputs_);
    for (size_t k = 0; k < names.size(); ++k) {
      if (values[k].ptr() != unbound_.ptr())
        Check(PyObject_GenericSetAttr(target.object.ptr(), names[k].ptr(), values[k].ptr()));
    }
  }

  void FillContainer(const Pending& target) {
    const Family& family = *target.family;
    const Container& container = *At<Container>(target.address);
    const bool is_dict = family.kind == "dict", is_set = family.kind == "set";
    const bool is_deque = family.kind == "deque";
    PyObject* object = target.object.ptr();
    for (int64_t k = is_deque ? container.unused : 0; k < container.used; ++k) {
      const docc_word* words = At<docc_word>(container.items + k * family.words);
      if ((is_dict || is_set) && words[family.words - 1].i == runtime::kDeleted) continue;
      const py::object item = family.recipe.Build(words, inputs_);
      if (is_dict) {
        Check(PyDict_SetItem(object, PyTuple_GET_ITEM(item.ptr(), 0),
                             PyTuple_GET_ITEM(item.ptr(), 1)));
      } else if (is_deque) {
        target.object.attr("append")(item);
      } else {
        Check((is_set ? PySet_Add : PyList_Append)(object, item.ptr()));
      }
    }
  }

  py::dict made_;  // By their addresses.
  py::tuple descriptions_;
  std::vector<std::optional<Family>> families_;
  std::vector<py::object> constants_;
  py::handle unbound_;
  std::vector<Pending> pending_;
  Signature no_signature_;
  std::function<py::object(int64_t, int)> find_ = std::bind_front(&Reader::Find, this);
  Inputs inputs_{.signature = no_signature_, .values = constants_, .find = &find_};
};

}  // namespace

void BindCollections(py::module_& module) {
  runtime::ProvideCollections();
  module.def("read_heap", [](py::dict made, py::tuple families, const py::tuple& constants,
                             py::handle unbound, Reference address, int family) {
    return Reader(std::move(made), std::move(families), constants, unbound).Read(address, family);
  });
  py::dict offsets;
  offsets["items"] = offsetof(Container, items);
  offsets["slots"] = offsetof(Container, slots);
  offsets["used"] = offsetof(Container, used);
  offsets["capacity"] = offsetof(Container, capacity);
  offsets["unused"] = offsetof(Container, unused);
  offsets["mask"] = offsetof(Container, mask);
  module.attr("container_offsets") = offsets;
  module.attr("deleted_hash") = runtime::kDeleted;
}

}  // namespace docc::bindings
