// Dispatcher, the base class of compiled functions. It is written against the C API, as a call
// through pybind11 would cost more than the rest of a small call does.

#include <deque>
#include <set>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/strictness.h"
#include "compiler/bindings/variant.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

// Another thread may change a global between a compilation and the call that follows it.
constexpr int kMaxCompilationsPerCall = 16;

// A function's variants. None is ever moved or removed, as one may be added while another runs.
struct Variants {
  std::deque<Variant> all;
  std::deque<Variant*> roots;  // Those that are no fork, in the order in which they are tried.
  // The keys of arguments for which the plain function runs, if no variant serves.
  std::set<std::string, std::less<>> refused;
};

struct Dispatcher {
  PyObject base;
  Py_ssize_t arity;  // Of a call that needs no binding, or -1.
  Variants* variants;
  PyObject* adapter;    // As for Adapted.
  bool has_plain_form;  // Whether Python can run in place of compiled code,
  bool obeys_errstate;  // and whether it does so for a caller who wants floating-point errors.
};

Dispatcher& AsDispatcher(PyObject* self) { return *reinterpret_cast<Dispatcher*>(self); }

// Offers each variant that accepts the arguments to `use`, until that gives a result.
// Without one, `is_refused` says whether such arguments are left to the plain function.
template <typename Use>
py::object FirstResult(const Dispatcher& dispatcher, py::handle arguments, bool& is_refused,
                       Use use) {
  char stack[4096];
  std::pmr::monotonic_buffer_resource memory(stack, sizeof stack);
  Signature signature(&memory);
  Values values(&memory);
  values.reserve(32);
  const size_t count = PyTuple_GET_SIZE(arguments.ptr());
  for (size_t i = 0; i < count; ++i) {
    values.push_back(
        Adapted(py::reinterpret_borrow<py::object>(PyTuple_GET_ITEM(arguments.ptr(), i)),
                dispatcher.adapter));
    signature.Add(values.back().ptr());
  }
  const Signature::Size arguments_alone = signature.size();
  for (size_t i = 0; i < dispatcher.variants->roots.size(); ++i) {
    const Variant& root = *dispatcher.variants->roots[i];
    if (const Variant* variant = root.Find(values, signature, dispatcher.adapter)) {
      if (py::object result = use(*variant, Inputs{signature, values})) return result;
    }
    values.resize(count);
    signature.Truncate(arguments_alone);
  }
  is_refused = dispatcher.variants->refused.contains(std::string_view(signature.key));
  return {};
}

py::object Call(py::handle self, PyObject* positional, PyObject* keywords) {
  const Dispatcher& dispatcher = AsDispatcher(self.ptr());
  const bool is_strict = dispatcher.obeys_errstate && CallerIsStrict();
  auto run_plain = [&] {
    static PyObject* const name = PyUnicode_InternFromString("_in_python");
    const py::object function =
        Checked(PyObject_CallMethodOneArg(self.ptr(), name, is_strict ? Py_True : Py_False));
    return Checked(PyObject_Call(function.ptr(), positional, keywords));
  };
  if (is_strict && !dispatcher.adapter) return run_plain();
  auto run = [&](const Variant& variant, const Inputs& inputs) {
    if (is_strict && std::ranges::none_of(inputs.signature.arrays, [&](const auto& array) {
          return py::bool_(
              self.attr("_is_on_device")(py::handle(reinterpret_cast<PyObject*>(array.object))));
        })) {
      return run_plain();
    }
    if (variant.copy_costs.PrefersPython() && dispatcher.obeys_errstate) {
      const auto start = CopyCosts::Clock::now();
      py::object result = run_plain();
      variant.copy_costs.NotePythonCall(CopyCosts::Clock::now() - start);
      return result;
    }
    try {
      return variant.Run(inputs);
    } catch (const py::error_already_set& error) {
      if (!dispatcher.has_plain_form || !self.attr("_starts_over")(error.value()).cast<bool>())
        throw;
    }
    return run_plain();
  };
  auto arguments = py::reinterpret_borrow<py::object>(positional);
  if (PyTuple_GET_SIZE(positional) != dispatcher.arity || (keywords && PyDict_GET_SIZE(keywords))) {
    arguments =
        Checked(PyObject_Call(self.attr("_bind").ptr(), positional, keywords)).cast<py::tuple>();
  }
  for (int attempt = 0; attempt < kMaxCompilationsPerCall; ++attempt) {
    const size_t tried = dispatcher.variants->all.size();
    bool is_refused = false;
    if (py::object result = FirstResult(dispatcher, arguments, is_refused, run)) return result;
    if (is_refused) return run_plain();
    // The answer may be a function to run in place of compiled code.
    const py::object substitute = self.attr("_specialize")(arguments, tried);
    if (!substitute.is_none())
      return Checked(PyObject_Call(substitute.ptr(), positional, keywords));
  }
  throw std::runtime_error("what this function reads keeps changing while it is being compiled");
}

PyObject* CallSlot(PyObject* self, PyObject* positional, PyObject* keywords) {
  try {
    return Call(self, positional, keywords).release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

PyObject* New(PyTypeObject* type, PyObject*, PyObject*) {
  PyObject* self = type->tp_alloc(type, 0);
  if (self) {
    AsDispatcher(self).arity = -1;
    AsDispatcher(self).variants = new Variants;
  }
  return self;
}

void Delete(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  delete AsDispatcher(self).variants;
  Py_XDECREF(AsDispatcher(self).adapter);
  type->tp_free(self);
  Py_DECREF(type);
}

// None for a value that is neither a number nor an array that generated code can take.
py::object Describe(Signature& signature, py::handle value) {
  const Signature::Size before = signature.size();
  signature.Add(value.ptr());
  if (signature.words.size() == before.words) return py::none();
  py::dict description;
  description["position"] = before.words;
  if (signature.arrays.size() == before.arrays) return description;
  const Signature::Array& array = signature.arrays.back();
  py::list axes, overlaps;
  for (int i = 0; i < array.rank; ++i) axes.append(int{array.axes[i]});
  for (size_t i = 0; i < before.arrays; ++i) {
    if (array.Overlaps(signature.arrays[i])) overlaps.append(signature.arrays[i].position);
  }
  description["axes"] = axes;
  description["overlaps"] = overlaps;
  description["dense"] = array.density == Signature::kDense;
  description["unit_inner_stride"] = array.density != Signature::kStrided;
  description["overlaps_itself"] = array.overlaps_itself;
  return description;
}

}  // namespace

void BindDispatcher(py::module_& module) {
  static PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(New)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(Delete)},
                                {Py_tp_call, reinterpret_cast<void*>(CallSlot)},
                                {0, nullptr}};
  static PyType_Spec spec{"docc._core.Dispatcher", sizeof(Dispatcher), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  const py::object type = Checked(PyType_FromSpec(&spec));
  module.attr("Dispatcher") = type;
  auto unwrap = [kind = py::handle(type)](py::handle self) -> Dispatcher& {
    if (!py::isinstance(self, kind)) throw py::type_error("expected a Dispatcher");
    return AsDispatcher(self.ptr());
  };
  module.def("set_arity", [=](py::handle self, Py_ssize_t arity) { unwrap(self).arity = arity; });
  module.def("set_adapter", [=](py::handle self, py::handle adapter) {
    Py_XSETREF(unwrap(self).adapter, Py_NewRef(adapter.ptr()));
  });
  module.def("set_plain_form", [=](py::handle self, bool obeys_errstate) {
    unwrap(self).has_plain_form = true;
    unwrap(self).obeys_errstate = obeys_errstate;
  });
  module.def("watch_strictness", WatchStrictness);
  module.def("refuse", [=](py::handle self, const py::bytes& key) {
    unwrap(self).variants->refused.insert(key);
  });
  module.def("can_serve", [=](py::handle self, const py::tuple& arguments) {
    auto test = [](const Variant& variant, const Inputs& inputs) {
      return variant.GuardsHold(inputs) ? py::object(py::none()) : py::object();
    };
    bool is_refused = false;
    return FirstResult(unwrap(self), arguments, is_refused, test) || is_refused;
  });
  module.def("variant_count", [=](py::handle self) { return unwrap(self).variants->all.size(); });
  module.def("root_count", [=](py::handle self) { return unwrap(self).variants->roots.size(); });
  module.def("add_variant", [=](py::handle self, py::handle description, bool goes_first) {
    Variant made(description);
    Variants& variants = *unwrap(self).variants;
    Variant& variant = variants.all.emplace_back(std::move(made));
    if (goes_first) return variants.roots.push_front(&variant);
    for (size_t i = 0; i < variants.roots.size(); ++i) {
      if (variants.roots[i]->AddFork(variant)) return;
    }
    variants.roots.push_back(&variant);
  });

  py::class_<Signature>(module, "Signature")
      .def(py::init<>())
      .def("add", Describe)
      .def_property_readonly(
          "key", [](const Signature& self) { return py::bytes(self.key.data(), self.key.size()); });
}

}  // namespace docc::bindings
