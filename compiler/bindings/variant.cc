#include "compiler/bindings/variant.h"

#include <bit>

#include "compiler/bindings/gpu.h"
#include "compiler/bindings/python_host.h"
#include "compiler/bindings/undo_log.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

using Clock = CopyCosts::Clock;

// Identity, except that numbers, strings, ranges, dtypes and tuples compare by value. Floats
// compare by their bits, so 0.0 differs from -0.0.
bool IsSame(py::handle a, py::handle b) {
  if (a.is(b)) return true;
  PyObject *x = a.ptr(), *y = b.ptr();
  if (Py_TYPE(x) != Py_TYPE(y)) return false;
  if (PyFloat_Check(x)) {
    return std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(x)) ==
           std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(y));
  }
  if (PyTuple_CheckExact(x)) {
    bool same = PyTuple_GET_SIZE(x) == PyTuple_GET_SIZE(y);
    for (Py_ssize_t i = 0; same && i < PyTuple_GET_SIZE(x); ++i)
      same = IsSame(PyTuple_GET_ITEM(x, i), PyTuple_GET_ITEM(y, i));
    return same;
  }
  const bool comparable = PyLong_CheckExact(x) || PyUnicode_CheckExact(x) || PyRange_Check(x) ||
                          PyArray_IsScalar(x, Integer) || PyArray_DescrCheck(x);
  return comparable && a.equal(b);
}

// Equal for values that are the same by IsSame. Runs no code of the user's.
size_t HashOf(PyObject* x) {
  if (PyFloat_Check(x)) return std::bit_cast<size_t>(PyFloat_AS_DOUBLE(x));
  if (PyTuple_CheckExact(x)) {
    size_t hash = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(x); ++i)
      hash = 31 * hash + HashOf(PyTuple_GET_ITEM(x, i));
    return hash;
  }
  if (PyLong_CheckExact(x) || PyUnicode_CheckExact(x) || PyRange_Check(x)) return PyObject_Hash(x);
  const bool comparable = PyArray_IsScalar(x, Integer) || PyArray_DescrCheck(x);
  return comparable ? reinterpret_cast<size_t>(Py_TYPE(x)) : reinterpret_cast<size_t>(x);
}

auto FunctionField(py::handle key) {
  auto is = [&](const char* name) {
    return PyUnicode_CheckExact(key.ptr()) && !PyUnicode_CompareWithASCIIString(key.ptr(), name);
  };
  return is("__code__") ? PyFunction_GetCode : is("__globals__") ? PyFunction_GetGlobals : nullptr;
}

}  // namespace

class Variant::ServingHost final : public PythonHost {
 public:
  ServingHost(const Variant& variant, const Inputs& inputs) : variant_(variant), inputs_(inputs) {}

  bool Serve(int site, const docc_word* inputs, docc_word* outputs,
             runtime::BlockList& blocks) override {
    TakeGil();
    try {
      if (PyErr_CheckSignals() < 0) throw py::error_already_set();
      const HostSite& host = variant_.host_sites_.at(site);
      const py::object arguments =
          heap ? heap->Build(host.arguments, inputs) : host.arguments.Build(inputs, inputs_);
      for (py::handle item : host.function(arguments)) {
        if (PyArray_Check(item.ptr())) {
          if (!((outputs++)->p = blocks.Adopt(item.ptr(), DropObject))) {
            PyErr_NoMemory();
            throw py::error_already_set();
          }
          item.inc_ref();
          auto* array = reinterpret_cast<PyArrayObject*>(item.ptr());
          (outputs++)->p = PyArray_DATA(array);
          const bool is_box = !PyArray_CheckExact(array) && !PyArray_NDIM(array);
          if (gpu &&
              gpu->Guard([&] { gpu->residence.Take(outputs - 2, ElementsOf(array), is_box); }))
            return false;
        } else if (PyFloat_Check(item.ptr())) {
          (outputs++)->f = PyFloat_AS_DOUBLE(item.ptr());
        } else {
          (outputs++)->i = PyLong_AsUnsignedLongMask(item.ptr());
        }
      }
      return true;
    } catch (py::error_already_set& raised) {
      error = std::move(raised);  // No exception may cross generated code.
      return false;
    }
  }

  bool Remember(int position, void* element, int bytes) override {
    const auto& arguments = inputs_.signature.arrays;
    if (position >= 0) {
      PyArrayObject* array =
          std::ranges::find(arguments, position, &Signature::Array::position)->object;
      if (element && log.NoteElement(array, element, bytes)) return true;
      TakeGil();
      log.Save(array);
      return false;
    }
    TakeGil();
    for (const Signature::Array& each : arguments) log.Save(each.object);
    if (heap) heap->ForEachArray([&](PyArrayObject* array) { log.Save(array); });
    return false;
  }

  // For code whose late failures are to be expected. Python runs it unless those can be undone.
  void RequireUndo() const {
    std::vector<PyArrayObject*> arrays;
    for (const Signature::Array& each : inputs_.signature.arrays) arrays.push_back(each.object);
    if (heap) heap->ForEachArray([&](PyArrayObject* array) { arrays.push_back(array); });
    if (std::ranges::all_of(arrays, [&](auto* x) { return UndoLog::IsSureFor(x, arrays.size()); }))
      return;
    py::set_error(variant_.explain_failure_.attr("cannot_undo"),
                  "Its writes to arrays could not be undone, as they are very large or others may "
                  "write them too.");
    throw py::error_already_set();
  }

  // Raises the call's exception. If Python is to start over, it finds all as it was.
  [[noreturn]] void Fail(const docc_context& context) {
    try {
      Raise(variant_.explain_failure_, context, log.CanUndo());
    } catch (const py::error_already_set& raised) {
      if (raised.matches(variant_.starts_over_)) {
        log.Undo();
      } else if (heap) {
        heap->CopyBack();
      }
      throw;
    }
  }

  UndoLog log;
  runtime::gpu::Call* gpu = nullptr;
  HeapObjects* heap = nullptr;

 private:
  const Variant& variant_;
  const Inputs& inputs_;
};

Variant::Variant(py::handle description)
    : result_(description.attr("result")), probes_(description.attr("probes")) {
  auto field = [&](const char* name) -> py::object { return description.attr(name); };
  key_ = field("key").cast<std::string>();
  argument_key_size_ = field("argument_key_size").cast<size_t>();
  missing_ = field("missing");
  result_words_ = field("result_words").cast<size_t>();
  explain_failure_ = field("explain_failure");
  starts_over_ = explain_failure_.attr("starts_over");
  may_save_arrays_ = explain_failure_.attr("restarts").attr("undoes").cast<bool>();
  must_undo_ = explain_failure_.attr("restarts").attr("are_expected").cast<bool>();
  if (!field("gpu").is_none()) gpu_ = field("gpu");
  if (!field("heap").is_none()) heap_.emplace(field("heap"));
  for (py::handle each : field("sources")) {
    const auto source = each.cast<py::tuple>();
    sources_.push_back({static_cast<Source::Step>(source[0].cast<int>()), source[1].cast<int>(),
                        source[2], source[3],
                        source[4].cast<bool>() ? py::handle(source[5]) : py::handle(),
                        source[6].cast<size_t>(), FunctionField(source[3])});
  }
  for (py::handle each : field("host_sites")) {
    const auto site = each.cast<py::tuple>();
    host_sites_.push_back({site[0], Recipe(site[1])});
  }
  isa_ = IsaOf(field("cpu_level").cast<std::string>());
  entry_ = runtime::LoadEntry(field("library").cast<std::string>(),
                              field("math_library").cast<std::string>());
}

py::object Variant::Fetch(const Source& source, const Values& values) const {
  PyObject* from = source.parent < 0 ? source.root.ptr() : values[source.parent].ptr();
  PyObject* found = nullptr;
  switch (source.step) {
    case Source::kSelf:
      found = Py_NewRef(from);
      break;
    case Source::kAttribute:
      // Most are like `np.sin`, which the module's dict gives in a fraction of the time.
      if (PyModule_CheckExact(from))
        found = Py_XNewRef(PyDict_GetItemWithError(PyModule_GetDict(from), source.key.ptr()));
      if (source.of_function && PyFunction_Check(from)) found = Py_NewRef(source.of_function(from));
      if (!found) found = PyObject_GetAttr(from, source.key.ptr());
      break;
    case Source::kItem:
      found = PyObject_GetItem(from, source.key.ptr());
      break;
    case Source::kGlobal:
      found = Py_XNewRef(PyDict_GetItemWithError(from, source.key.ptr()));
      break;
    case Source::kCell:
      found = PyCell_Get(from);
      break;
    case Source::kCall:
      found = PyObject_CallOneArg(source.key.ptr(), from);
      break;
    case Source::kSameNan:
      found = PyBool_FromLong(from == values[PyLong_AsSize_t(source.key.ptr())].ptr() &&
                              py::bool_(Checked(PyObject_RichCompare(from, from, Py_NE))));
      break;
  }
  if (found) return py::reinterpret_steal<py::object>(found);
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw py::error_already_set();
  PyErr_Clear();
  return py::reinterpret_borrow<py::object>(missing_);
}

bool Variant::Source::IsSameStep(const Source& other) const {
  // The key of a call may be a named tuple that each trace makes anew.
  const bool same_key = IsSame(key, other.key) || (step == kCall && key.equal(other.key));
  return step == other.step && parent == other.parent && root.is(other.root) &&
         !expected == !other.expected && same_key;
}

Variant* Variant::ForkForArguments(std::string_view key) const {
  const auto found = argument_forks_.find(key);
  return found == argument_forks_.end() ? nullptr : found->second;
}

Variant* Variant::ForkAt(size_t source, py::handle value) const {
  if (source_forks_.empty()) return nullptr;
  const auto [begin, end] = source_forks_.equal_range(source + HashOf(value.ptr()));
  for (auto at = begin; at != end; ++at) {
    const auto& [position, fork] = at->second;
    if (position == source && IsSame(value, fork->sources_[source].expected)) return fork;
  }
  return nullptr;
}

bool Variant::AddFork(Variant& other) {
  Variant* variant =
      argument_key() == other.argument_key() ? this : ForkForArguments(other.argument_key());
  if (!variant) return argument_forks_.emplace(other.argument_key(), &other).second;
  for (size_t k = 0; k < std::min(variant->sources_.size(), other.sources_.size()); ++k) {
    const Source &mine = variant->sources_[k], &theirs = other.sources_[k];
    // Each must also have found numbers and arrays of the same kinds so far.
    const size_t known = mine.key_size;
    if (!mine.IsSameStep(theirs) || known != theirs.key_size ||
        variant->key_.compare(0, known, other.key_, 0, known)) {
      return false;
    }
    if (!mine.expected || IsSame(mine.expected, theirs.expected)) continue;
    Variant* fork = variant->ForkAt(k, theirs.expected);
    if (!fork) {
      variant->source_forks_.emplace(k + HashOf(theirs.expected.ptr()), std::pair(k, &other));
      return true;
    }
    variant = fork;
  }
  return false;
}

const Variant* Variant::Find(Values& values, Signature& signature, py::handle adapter) const {
  const Variant* variant = signature.key == argument_key() ? this : ForkForArguments(signature.key);
  for (size_t k = 0; variant && k < variant->sources_.size(); ++k) {
    const Source& source = variant->sources_[k];
    values.push_back(Adapted(Fetch(source, values), source.expected ? py::handle() : adapter));
    if (!source.expected) {
      signature.Add(values.back().ptr());
      if (!variant->key_.starts_with(signature.key)) return nullptr;
    } else if (!IsSame(values.back(), source.expected)) {
      variant = variant->ForkAt(k, values.back());
    }
  }
  return variant;
}

int Variant::RunProbed(ServingHost& host, runtime::Context& context, const Inputs& inputs,
                       docc_word* results) const {
  if (!GuardsHold(inputs)) return DOCC_GUARD_FAILED;
  for (const Signature::Array& array : inputs.signature.arrays)
    host.spans.push_back({2 * array.position + 1, array.Span().first, array.Span().second});
  const Probes::Call probed(probes_, host, context, host.gpu);
  return entry_(&context, inputs.signature.words.data(), results);
}

py::object Variant::Run(const Inputs& inputs) const {
  docc_word few[32];
  std::vector<docc_word> many(result_words_ > std::size(few) ? result_words_ : 0);
  docc_word* results = many.empty() ? few : many.data();
  if (gpu_) return GuardsHold(inputs) ? RunOnGpu(inputs, results) : py::object();
  if (heap_) return GuardsHold(inputs) ? RunWithHeap(inputs, results) : py::object();
  ServingHost host(*this, inputs);
  runtime::Context context(&host, isa_);
  if (must_undo_ && GuardsHold(inputs)) host.RequireUndo();
  const auto start = may_save_arrays_ ? Clock::now() : Clock::time_point();
  const int status = probes_.exist() ? RunProbed(host, context, inputs, results)
                                     : entry_(&context, inputs.signature.words.data(), results);
  host.TakeGil();
  if (status == DOCC_GUARD_FAILED) return {};
  if (status != DOCC_OK || host.error) host.Fail(context);
  if (const auto saving = host.log.saving_time(); saving.count())
    copy_costs.NoteCompiledCall(saving, Clock::now() - start - saving);
  return result_.Build(results, inputs);
}

py::object Variant::RunWithHeap(const Inputs& inputs, docc_word* results) const {
  auto now = [&] {
    return heap_->roots.empty() && !may_save_arrays_ ? Clock::time_point() : Clock::now();
  };
  ServingHost host(*this, inputs);
  runtime::Context context(&host, isa_);
  HeapObjects heap(*heap_, inputs, context);
  host.heap = &heap;
  const auto start = now();
  if (!heap.CopyIn()) return {};
  if (must_undo_) host.RequireUndo();
  host.keeps_gil = heap.may_change_originals();
  const bool copies_many = heap.copied_items() > CopyCosts::kManyItems;
  auto copied = copies_many ? now() : start;
  const int status = probes_.exist() ? RunProbed(host, context, inputs, results)
                                     : entry_(&context, inputs.signature.words.data(), results);
  host.TakeGil();
  if (status != DOCC_OK || host.error) host.Fail(context);
  const bool is_timed = copies_many || host.log.saving_time().count();
  const auto ran = is_timed ? now() : start;
  if (!result_.may_reach_objects()) heap.CopyBack();
  py::object result = heap.Build(result_, results);
  if (is_timed) {
    if (context.collector) copied = std::max(copied, context.collector->start);
    const auto running = ran - copied - host.log.saving_time();
    copy_costs.NoteCompiledCall(now() - start - running, running);
  }
  return result;
}

py::object Variant::RunOnGpu(const Inputs& inputs, docc_word* results) const {
  py::list arrays;
  for (const Signature::Array& array : inputs.signature.arrays)
    arrays.append(py::handle(reinterpret_cast<PyObject*>(array.object)));
  py::tuple arguments(inputs.values.size() - sources_.size());
  for (size_t k = 0; k < arguments.size(); ++k) arguments[k] = inputs.values[k];
  const py::object placement = gpu_.attr("place")(arguments, arrays);
  std::vector<runtime::gpu::Argument> declared;
  for (py::handle is_resident : placement.attr("resident")) {
    const Signature::Array& array = inputs.signature.arrays[declared.size()];
    declared.push_back({array.position, ElementsOf(array.object), is_resident.cast<bool>()});
  }
  const py::object convert = placement.attr("convert");
  const bool waits = placement.attr("waits").cast<bool>();
  ServingHost host(*this, inputs);
  runtime::gpu::Call call(host, isa_, StreamOf(placement), !convert.is_none());
  host.gpu = &call;
  call.module = placement.attr("modules")[py::int_(0)].cast<runtime::gpu::Module*>();
  call.residence.Declare(std::move(declared));
  const Inputs converting{inputs.signature, inputs.values,
                          convert.is_none() ? py::handle() : py::handle(convert)};
  std::optional<HeapObjects> heap;
  if (heap_) {
    host.heap = &heap.emplace(*heap_, inputs, call);
    heap->bring_to_host = [&](docc_word* slot) {
      const int failed = call.Guard([&] { call.residence.Give(slot, false, false); });
      host.TakeGil();  // Waiting for the device lets it go.
      if (host.error) throw *host.error;
      if (!failed) return;
      py::set_error(PyExc_RuntimeError, call.error.c_str());
      throw py::error_already_set();
    };
    if (!heap->CopyIn()) return {};
  }
  const int status = call.Finish(RunProbed(host, call, inputs, results), waits);
  host.TakeGil();
  if (!host.error) Report(placement, call);
  if (status != DOCC_OK || host.error) host.Raise(explain_failure_, call);
  return heap ? heap->Build(result_, results, converting.convert)
              : result_.Build(results, converting);
}

}  // namespace docc::bindings
