#include "compiler/runtime/program/captures.h"

#include <algorithm>
#include <cstdlib>

#include "compiler/runtime/device/array.h"
#include "compiler/runtime/os/os.h"
#include "compiler/runtime/program/json.h"

namespace docc::runtime::program {
namespace {

using gpu::Elements;
using std::string;
using std::to_string;

string Setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value && *value ? value : otherwise;
}

// A number is as wide as a word.
Elements ElementsOf(const docc_field& field, const docc_word* words) {
  if (!field.is_array)
    return {reinterpret_cast<char*>(const_cast<docc_word*>(words)), sizeof *words};
  Elements elements{static_cast<char*>(words[0].p), field.element_bytes};
  for (int k = 1; k <= field.rank; ++k)
    elements.axes.push_back(
        {std::max(words[k].i, 0L), words[field.rank + k].i * field.element_bytes});
  return elements;
}

void Append(string& data, const char* first, std::span<const Elements::Axis> axes,
            long item_bytes) {
  if (axes.empty()) return void(data.append(first, item_bytes));
  for (long k = 0; k < axes[0].extent; ++k)
    Append(data, first + k * axes[0].stride, axes.subspan(1), item_bytes);
}

// Version 1.0 of NumPy's format.
string Npy(const Elements& elements, const char* dtype) {
  constexpr size_t kPreambleBytes = 10, kAlignment = 64;
  string header = string("{'descr': '") + dtype + "', 'fortran_order': False, 'shape': (";
  for (const Elements::Axis& axis : elements.axes) header += to_string(axis.extent) + ",";
  header += ")}";
  header.append(kAlignment - 1 - (kPreambleBytes + header.size()) % kAlignment, ' ') += '\n';
  string data =
      string("\x93NUMPY\x01") + '\0' + char(header.size()) + char(header.size() >> 8) + header;
  Append(data, elements.first, elements.axes, elements.item_bytes);
  return data;
}

}  // namespace

bool Captures::HasFolder() {
  if (folder_.empty())
    folder_ = os::NewFolder(Setting("DOCC_CAPTURE_DIR", "docc-captures"), given_.folder);
  if (folder_.empty()) std::perror("docc: cannot make a folder for captures");
  return !folder_.empty();
}

string Captures::SaveFields(const Entry& entry, bool is_end, const docc_word* words) const {
  std::vector<string> saved;
  for (const docc_field* field = given_.regions[entry.region].fields; field->name; ++field) {
    const Elements elements = ElementsOf(*field, words);
    words += 1 + 2 * field->rank;
    if (is_end && !field->is_written) {
      saved.push_back("null");
      continue;
    }
    const string name = to_string(entry.region) + "." + to_string(entry.run) +
                        (is_end ? "-out" : "-in") + to_string(saved.size()) + "-" + field->name +
                        ".npy";
    const auto [begin, end] = elements.Bounds();
    if (!os::IsReadable({begin, end})) {
      std::fprintf(stderr, "docc: cannot capture %s, as not all that it may touch is mapped\n",
                   name.c_str());
      return "null";
    }
    if (!WriteFile(folder_ + "/" + name, Npy(elements, field->dtype))) return "null";
    saved.push_back(
        "{\"file\": \"" + name + "\"" + Member("address", reinterpret_cast<long>(elements.first)) +
        Member("shape", Array(elements.axes, [](auto& axis) { return to_string(axis.extent); })) +
        Member("strides", Array(elements.axes, [](auto& axis) { return to_string(axis.stride); })) +
        Member("offset", 0L) + "}");
  }
  return Array(saved, std::identity());
}

void Captures::Save(int region, bool is_end, const docc_word* words) {
  const std::lock_guard lock(mutex_);
  if (process_ != os::ProcessId())
    process_ = os::ProcessId(), folder_.clear(), entries_.clear(), open_.clear();
  const std::pair key(os::ThreadId(), region);
  if (const auto open = open_.extract(key); is_end) {
    if (!open) return;
    entries_[open.mapped()].outputs = SaveFields(entries_[open.mapped()], true, words);
  } else {
    const long runs = std::ranges::count(entries_, region, &Entry::region);
    if (runs >= std::atol(Setting("DOCC_CAPTURE_CALLS", "1").c_str()) ||
        !given_.regions[region].entry)
      return;
    Entry& entry = entries_.emplace_back(region, runs, "null");
    if (!HasFolder() || (entry.inputs = SaveFields(entry, false, words)) == "null") return;
    open_[key] = entries_.size() - 1;
  }
  std::vector<string> texts;
  for (const Entry& each : entries_) {
    if (each.inputs == "null") continue;
    texts.push_back(given_.regions[each.region].entry + Member("run", each.run) +
                    Member("inputs", each.inputs) + Member("outputs", each.outputs) + "}");
  }
  WriteFile(folder_ + "/index.json",
            given_.index + Member("regions", Array(texts, std::identity())) + "}\n");
}

}  // namespace docc::runtime::program
