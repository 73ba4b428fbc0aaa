#include "compiler/bindings/heap_objects.h"

#include <pybind11/stl.h>

#include <cstddef>
#include <ranges>

#include "compiler/bindings/bindings.h"
#include "compiler/runtime/collections/externals.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

using runtime::At;
using runtime::Collector;
using runtime::Container;
using runtime::Reference;

void Check(int status) {
  if (status < 0) throw py::error_already_set();
}

py::handle OrNull(const py::object& value) { return value.is_none() ? nullptr : value.ptr(); }

docc_word* Item(const Container& container, const HeapFamily& family, int64_t position) {
  return At<docc_word>(container.items + position * family.shape.words);
}

bool IsTable(const HeapFamily& family) {
  return family.kind == HeapFamily::kDict || family.kind == HeapFamily::kSet;
}

int64_t First(const Container& container, const HeapFamily& family) {
  return family.kind == HeapFamily::kDeque ? container.unused : 0;
}

// The dict of an object's attributes, or null. A module's globals are copied as such an object.
py::object Namespace(py::handle object) {
  PyObject* owner = object.ptr();
  if (PyDict_Check(owner)) return py::reinterpret_borrow<py::object>(object);
  if (!Py_TYPE(owner)->tp_dictoffset || PyType_Check(owner)) return {};
  return Checked(PyObject_GenericGetDict(owner, nullptr));
}

py::object OwnAttribute(py::handle object, const HeapFamily::Attribute& attribute) {
  if (attribute.is_slot) {
    PyObject* found = PyObject_GenericGetAttr(object.ptr(), attribute.name.ptr());
    if (!found) PyErr_Clear();
    return py::reinterpret_steal<py::object>(found);
  }
  const py::object names = Namespace(object);
  return py::reinterpret_borrow<py::object>(
      names ? PyDict_GetItem(names.ptr(), attribute.name.ptr()) : nullptr);
}

}  // namespace

HeapFamily::HeapFamily(py::handle description)
    : kind(static_cast<Kind>(description.attr("kind").cast<int>())),
      type(description.attr("type")),
      make(description.attr("make")),
      accepts(OrNull(description.attr("accepts"))),
      shape{description.attr("words").cast<int>(), description.attr("references").cast<int>()},
      recipe(description.attr("recipe")),
      pattern(description.attr("pattern")),
      changes(description.attr("changes").cast<bool>()) {
  for (py::handle each : description.attr("attributes")) {
    const auto fields = each.cast<py::tuple>();
    attributes.push_back({fields[0], fields[1].cast<bool>(), fields[2].cast<bool>()});
  }
}

HeapDescription::HeapDescription(py::handle description)
    : roots(description.attr("roots").cast<decltype(roots)>()),
      apart(description.attr("apart").cast<decltype(apart)>()),
      unbound(description.attr("unbound")),
      starts_over(description.attr("starts_over")) {
  for (py::handle each : description.attr("families")) families.emplace_back(each);
}

HeapObjects::HeapObjects(const HeapDescription& description, const Inputs& inputs,
                         runtime::Context& context)
    : description_(description), inputs_(inputs), context_(context) {
  inputs_.references = this;
}

// The record `outside` has the address of each root. Then, for each family, comes the last of its
// dicts or sets, whose `slots` lead to the one before. Generated code makes their real slots.
bool HeapObjects::CopyIn() {
  if (description_.roots.empty()) return true;
  Collector& collector = Collector::Of(context_);
  const size_t roots = description_.roots.size(), words = roots + description_.families.size();
  collector.held.push_back(collector.outside = collector.Allocate(words, {1, 0}));
  std::fill_n(At(collector.outside), words, 0);
  for (size_t k = 0; k < roots; ++k) {
    const auto [position, family] = description_.roots[k];
    if (!(At(collector.outside)[k] = AddressOf(inputs_.values[position], family))) return false;
  }
  for (size_t k = 0; k < originals_.size(); ++k) {
    if (!FillCopy(Pair(originals_[k]))) return false;
    if (originals_[k].family->changes) Remember(originals_[k]);
  }
  if (may_change_originals_ && HasTwoViewsOfANamespace()) {
    py::set_error(description_.starts_over,
                  "It is given an object or a module, and also its dict.");
    throw py::error_already_set();
  }
  collector.budget = std::max(-collector.budget, Collector::kLeastBudget);
  return std::ranges::none_of(description_.apart, [&](int position) {
    const auto found = by_object_.find(inputs_.values[position].ptr());
    return found != by_object_.end() && originals_[found->second].family->changes;
  });
}

bool HeapObjects::HasTwoViewsOfANamespace() const {
  std::unordered_map<PyObject*, bool> dicts;  // With whether the call may change them.
  for (const int position : description_.apart) {
    if (PyDict_Check(inputs_.values[position].ptr())) dicts[inputs_.values[position].ptr()];
  }
  for (const Pair& pair : originals_) {
    if (pair.family->kind == HeapFamily::kDict) dicts[pair.object.ptr()] = pair.family->changes;
  }
  auto conflicts = [&](py::handle owner, bool changes) {
    const py::object names = dicts.empty() ? py::object() : Namespace(owner);
    const auto found = dicts.find(names.ptr());
    return found != dicts.end() && (changes || found->second);
  };
  for (int position = 0; position < std::ssize(inputs_.values); ++position) {
    const bool is_container = std::ranges::count(description_.apart, position) ||
                              std::ranges::count(description_.roots | std::views::keys, position);
    const py::handle value = inputs_.values[position];
    if (!(is_container && PyDict_Check(value.ptr())) && conflicts(value, false)) return true;
  }
  return std::ranges::any_of(originals_, [&](const Pair& pair) {
    return pair.family->kind == HeapFamily::kObject && conflicts(pair.object, pair.family->changes);
  });
}

void HeapObjects::ForEachArray(const std::function<void(PyArrayObject*)>& visit) const {
  for (const Pair& pair : originals_) {
    if (pair.family->kind == HeapFamily::kArray)
      visit(reinterpret_cast<PyArrayObject*>(pair.object.ptr()));
  }
}

void HeapObjects::Remember(Pair& pair) {
  const bool is_object = pair.family->kind == HeapFamily::kObject;
  const int64_t* words = At(is_object ? pair.address : At<Container>(pair.address)->items);
  pair.items = is_object ? 1 : At<Container>(pair.address)->used;
  pair.first_word = before_.size();
  before_.insert(before_.end(), words, words + pair.items * pair.family->shape.words);
}

bool HeapObjects::IsAsBefore(const Pair& pair, int64_t position) const {
  if (position >= pair.items) return false;
  const HeapFamily& family = *pair.family;
  const int64_t* now = At(pair.address);
  if (family.kind != HeapFamily::kObject) {
    const Container& container = *At<Container>(pair.address);
    now = &Item(container, family, First(container, family) + position)->i;
  }
  // The last word of a table's item is its hash, which was not there yet.
  const int words = family.shape.words - IsTable(family);
  const int64_t* before = before_.data() + pair.first_word + position * family.shape.words;
  for (int k = 0; k < words; ++k) {
    if (now[k] != before[k]) return false;
  }
  return true;
}

int64_t HeapObjects::AddressOf(py::handle object, int number) {
  const HeapFamily& family = description_.families[number];
  if (!py::type::handle_of(object).is(family.type)) return 0;
  if (Py_REFCNT(object.ptr()) > 1) {
    if (const auto found = by_object_.find(object.ptr()); found != by_object_.end()) {
      const Pair& earlier = originals_[found->second];
      if (earlier.family == &family) return earlier.address;
      // Two copies of a list would not be one object. Those of a tuple or an array do no harm.
      if (family.kind != HeapFamily::kTuple && family.kind != HeapFamily::kArray) return 0;
    }
  }
  if (family.accepts && !py::bool_(family.accepts(object))) return 0;
  const Reference address = NewCopy(object, family);
  if (!address) return 0;
  if (Py_REFCNT(object.ptr()) > 1) by_object_.emplace(object.ptr(), originals_.size());
  // The caller may have another name for it, so it must last even if the call drops it.
  Collector::Of(context_).held.push_back(address);
  originals_.push_back({py::reinterpret_borrow<py::object>(object), address, &family});
  return address;
}

Reference HeapObjects::NewCopy(py::handle object, const HeapFamily& family) {
  Collector& collector = Collector::Of(context_);
  if (family.kind < HeapFamily::kObject) return NewContainer(collector);
  const Reference address = collector.Allocate(1, family.shape);
  if (family.kind != HeapFamily::kArray) return address;
  if (!family.pattern.Match(object, At<docc_word>(address), inputs_)) return 0;
  if (!(At<docc_word>(address)->p = context_.blocks.Adopt(object.ptr(), DropObject)))
    throw std::bad_alloc();
  object.inc_ref();
  return address;
}

bool HeapObjects::FillRecord(const Pair& pair) {
  const HeapFamily& family = *pair.family;
  for (size_t k = 0; k < family.attributes.size(); ++k) {
    const py::object owner = OwnAttribute(pair.object, family.attributes[k]);
    if (!family.pattern.part(k).Match(owner ? py::handle(owner) : description_.unbound,
                                      At<docc_word>(pair.address), inputs_))
      return false;
  }
  return true;
}

bool HeapObjects::FillCopy(const Pair& pair) {
  const HeapFamily& family = *pair.family;
  copied_items_ += 8;
  may_change_originals_ |= family.changes;
  if (family.kind >= HeapFamily::kObject)
    return family.kind != HeapFamily::kObject || FillRecord(pair);
  Collector& collector = Collector::Of(context_);
  if (family.kind == HeapFamily::kText) {
    PyObject* text = pair.object.ptr();
    Container& codes = *At<Container>(pair.address);
    Splice(collector, codes, family.shape, 0, 0, PyUnicode_GetLength(text));
    for (int64_t k = 0; k < codes.used; ++k) At(codes.items)[k] = PyUnicode_READ_CHAR(text, k);
    copied_items_ += codes.used;
    return true;
  }
  const py::object items = family.kind == HeapFamily::kDict
                               ? pair.object
                               : Checked(PySequence_Fast(pair.object.ptr(), "not iterable"));
  const int64_t count = py::len(items);
  Container& container = *At<Container>(pair.address);
  Splice(collector, container, family.shape, 0, 0, count);
  copied_items_ += count;
  if (family.kind == HeapFamily::kDict) {
    PyObject *key, *value;
    for (Py_ssize_t at = 0, k = 0; PyDict_Next(items.ptr(), &at, &key, &value); ++k) {
      if (!family.pattern.part(0).Match(key, Item(container, family, k), inputs_) ||
          !family.pattern.part(1).Match(value, Item(container, family, k), inputs_))
        return false;
    }
  } else if (!family.pattern.MatchAll({PySequence_Fast_ITEMS(items.ptr()), size_t(count)},
                                      Item(container, family, 0), family.shape.words, inputs_)) {
    return false;
  }
  if (IsTable(family)) {
    const size_t place = description_.roots.size() + (&family - description_.families.data());
    container.slots = std::exchange(At(collector.outside)[place], pair.address);
    container.capacity = 0;  // So that the first rehash makes slots.
  }
  return true;
}

void HeapObjects::CopyBack() {
  made_.clear();
  if (!may_change_originals_) return;
  for (Pair& pair : originals_) {
    const HeapFamily& family = *pair.family;
    if (!family.changes) continue;
    if (family.kind != HeapFamily::kObject) {
      IsTable(family) ? FillTable(pair) : FillSequence(pair);
    } else if (!IsAsBefore(pair, 0)) {
      FillObject(pair, true);
    }
    pair.items = 0;  // The original no longer has what `before_` says.
  }
  FillPending();
}

py::object HeapObjects::Build(const Recipe& recipe, const docc_word* words, py::handle convert) {
  if (recipe.may_reach_objects()) CopyBack();
  py::object result = recipe.Build(words, {inputs_.signature, inputs_.values, convert, this});
  FillPending();
  return result;
}

void HeapObjects::FillPending() {
  while (!pending_.empty()) {
    const Pair next = std::move(pending_.back());
    pending_.pop_back();
    if (next.family->kind == HeapFamily::kObject) {
      FillObject(next, false);
    } else {
      IsTable(*next.family) ? FillTable(next) : FillSequence(next);
    }
  }
}

py::object HeapObjects::ObjectAt(int64_t address, int number) {
  if (!address) return py::none();
  for (size_t k = by_address_.size(); k < originals_.size(); ++k)
    by_address_[originals_[k].address] = k;
  if (const auto found = by_address_.find(address); found != by_address_.end())
    return originals_[found->second].object;
  if (const auto found = made_.find(address); found != made_.end()) return found->second;
  const HeapFamily& family = description_.families[number];
  if (family.kind == HeapFamily::kArray) {
    std::vector words(At<docc_word>(address), At<docc_word>(address) + family.shape.words);
    if (bring_to_host) bring_to_host(words.data());
    return made_[address] = family.recipe.Build(words.data(), {inputs_.signature, inputs_.values});
  }
  if (family.kind == HeapFamily::kText) {
    const Container& text = *At<Container>(address);
    const std::vector<Py_UCS4> codes(At(text.items), At(text.items) + text.used);
    return made_[address] =
               Checked(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, codes.data(), text.used));
  }
  if (family.kind == HeapFamily::kTuple) {
    // Tuples that hold one another are nested as deeply as the program's data.
    if (Py_EnterRecursiveCall(" while making a tuple")) throw py::error_already_set();
    const std::unique_ptr<void, void (*)(void*)> leave(this,
                                                       [](void*) { Py_LeaveRecursiveCall(); });
    py::object tuple = family.type(Items({{}, address, &family}));  // Or bytes.
    return made_[address] = std::move(tuple);
  }
  const py::object object = made_[address] = family.make();
  pending_.push_back({object, address, &family});
  return object;
}

void HeapObjects::FillObject(const Pair& pair, bool is_original) {
  const HeapFamily& family = *pair.family;
  PyObject* object = pair.object.ptr();
  for (size_t k = 0; k < family.attributes.size(); ++k) {
    const HeapFamily::Attribute& attribute = family.attributes[k];
    if (is_original && !attribute.is_assigned) continue;
    const py::object value = family.recipe.part(k).Build(At<docc_word>(pair.address), inputs_);
    if (value.is(description_.unbound)) continue;
    Check((PyDict_Check(object) ? PyDict_SetItem : PyObject_GenericSetAttr)(
        object, attribute.name.ptr(), value.ptr()));
  }
}

// As a list.
py::object HeapObjects::Items(const Pair& pair, int64_t from) {
  const HeapFamily& family = *pair.family;
  const Container& container = *At<Container>(pair.address);
  const int64_t first = First(container, family) + from;
  py::object items = Checked(PyList_New(container.used - first));
  for (int64_t k = first; k < container.used; ++k) {
    PyList_SET_ITEM(items.ptr(), k - first,
                    family.recipe.Build(Item(container, family, k), inputs_).release().ptr());
  }
  return items;
}

// A deque whose length stays is not cleared, so that a loop of the caller's over it goes on.
void HeapObjects::FillSequence(const Pair& pair) {
  const HeapFamily& family = *pair.family;
  const Container& container = *At<Container>(pair.address);
  PyObject* object = pair.object.ptr();
  const int64_t first = First(container, family), length = container.used - first;
  const int64_t old_length = py::len(pair.object);
  if (family.kind == HeapFamily::kDeque && length != old_length) {
    pair.object.attr("clear")();
    return void(pair.object.attr("extend")(Items(pair)));
  }
  const int64_t common = std::min(length, old_length);
  for (int64_t k = 0; k < common; ++k) {
    if (IsAsBefore(pair, k)) continue;
    const py::object item = family.recipe.Build(Item(container, family, first + k), inputs_);
    Check(PySequence_SetItem(object, k, item.ptr()));
  }
  if (length != old_length)
    Check(PyList_SetSlice(object, common, old_length, Items(pair, common).ptr()));
}

// Likewise, a dict or a set is cleared only if it has lost a key.
void HeapObjects::FillTable(const Pair& pair) {
  const HeapFamily& family = *pair.family;
  const Container& table = *At<Container>(pair.address);
  const bool is_set = family.kind == HeapFamily::kSet;
  auto key_at = [&](int64_t k) {
    return (is_set ? family.recipe : family.recipe.part(0)).Build(Item(table, family, k), inputs_);
  };
  bool keeps_keys = !table.unused && table.used >= static_cast<int64_t>(py::len(pair.object));
  PyObject* old;
  for (Py_ssize_t at = 0, k = 0;
       !is_set && keeps_keys && PyDict_Next(pair.object.ptr(), &at, &old, nullptr); ++k) {
    if (IsAsBefore(pair, k)) continue;
    const py::object key = key_at(k);
    keeps_keys = Py_TYPE(old) == Py_TYPE(key.ptr()) && key.equal(py::handle(old));
  }
  if (!keeps_keys) pair.object.attr("clear")();
  for (int64_t k = 0; k < table.used; ++k) {
    const docc_word* words = Item(table, family, k);
    if (words[family.shape.words - 1].i == runtime::kDeleted || (keeps_keys && IsAsBefore(pair, k)))
      continue;
    Check(is_set ? PySet_Add(pair.object.ptr(), key_at(k).ptr())
                 : PyDict_SetItem(pair.object.ptr(), key_at(k).ptr(),
                                  family.recipe.part(1).Build(words, inputs_).ptr()));
  }
}

void BindCollections(py::module_& module) {
  runtime::ProvideCollections();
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
