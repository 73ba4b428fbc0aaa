// One compiled form of a function, and the conditions under which it serves a call.
#pragma once

#include <memory_resource>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/bindings/copy_costs.h"
#include "compiler/bindings/heap_objects.h"
#include "compiler/bindings/probes.h"
#include "compiler/bindings/recipe.h"
#include "compiler/bindings/signature.h"
#include "compiler/runtime/core/library.h"
#include "kernels/cpu/gemm.h"

namespace docc::bindings {

using Values = std::pmr::vector<pybind11::object>;

// On a GPU target, `adapter` describes a device array as a NumPy array. Otherwise it is null.
inline pybind11::object Adapted(pybind11::object value, pybind11::handle adapter) {
  const bool is_plain = !adapter || PyArray_Check(value.ptr()) || PyArray_IsAnyScalar(value.ptr());
  return is_plain ? value : adapter(value);
}

// Borrows from its description, a docc._jit.dispatch.variant.Variant, which Python keeps alive
// where the garbage collector can see it.
//
// Variants form trees, so that a call need not try them one by one. One that reads the same things
// as another until it expects another value, such as another string, is a fork of that one.
class Variant {
 public:
  explicit Variant(pybind11::handle description);

  // Makes `other` a fork of this variant or of one of its forks, if it can be. It must stay where
  // it is from then on.
  bool AddFork(Variant& other);

  // Given the arguments, adds all else that the function reads. Returns the variant of this tree
  // for which all is as it was when it was compiled, or of the same kind; or null.
  const Variant* Find(Values& values, Signature& signature, pybind11::handle adapter) const;

  bool GuardsHold(const Inputs& inputs) const {
    return entry_(nullptr, inputs.signature.words.data(), nullptr) == DOCC_OK;
  }

  // The result, or null if a guard of the compiled code has failed, and nothing has happened.
  pybind11::object Run(const Inputs& inputs) const;

  mutable CopyCosts copy_costs;

 private:
  // How to fetch one value that the function reads, such as a global or an attribute of another.
  struct Source {
    enum Step { kSelf, kAttribute, kItem, kGlobal, kCell, kCall, kSameNan } step;
    int parent;  // An index of the values, or -1 for `root`.
    pybind11::handle root, key;
    pybind11::handle expected;  // Null if the value is classified like an argument.
    size_t key_size;            // The length of the key before this step.
    // Every call reads two attributes of a function. This gives one without looking up its name.
    PyObject* (*of_function)(PyObject*);

    bool IsSameStep(const Source& other) const;
  };
  struct HostSite {
    pybind11::handle function;
    Recipe arguments;
  };
  class ServingHost;

  int RunProbed(ServingHost& host, runtime::Context& context, const Inputs& inputs,
                docc_word* results) const;
  pybind11::object RunWithHeap(const Inputs& inputs, docc_word* results) const;
  pybind11::object RunOnGpu(const Inputs& inputs, docc_word* results) const;
  pybind11::object Fetch(const Source& source, const Values& values) const;

  std::string_view argument_key() const {
    return std::string_view(key_).substr(0, argument_key_size_);
  }
  Variant* ForkForArguments(std::string_view key) const;
  Variant* ForkAt(size_t source, pybind11::handle value) const;

  std::string key_;
  size_t argument_key_size_;
  std::unordered_map<std::string_view, Variant*> argument_forks_;
  // Forks, by a hash of the index of the first source that differs and the value expected there.
  std::unordered_multimap<size_t, std::pair<size_t, Variant*>> source_forks_;
  std::vector<Source> sources_;
  pybind11::handle missing_;  // Stands for a value that is not there.
  runtime::Entry entry_;
  kernels::Isa isa_;
  size_t result_words_;
  Recipe result_;
  std::vector<HostSite> host_sites_;
  pybind11::handle explain_failure_;
  pybind11::handle starts_over_;  // The class of the errors after which Python runs the call.
  bool may_save_arrays_, must_undo_;
  pybind11::handle gpu_;  // A docc._jit.dispatch.launcher.Launcher, or null.
  Probes probes_;
  std::optional<HeapDescription> heap_;
};

}  // namespace docc::bindings
