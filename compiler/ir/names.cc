#include "compiler/ir/names.h"

namespace docc {
namespace {

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string Stem(const std::string& name) {
  std::string stem;
  for (char c : name) {
    if (IsLetter(c) || (!stem.empty() && (c == '_' || (c >= '0' && c <= '9')))) stem += c;
  }
  return stem.empty() ? "v" : stem.substr(0, 40);
}

}  // namespace

Names::Names(std::unordered_set<std::string> reserved, std::string suffix)
    : taken_(std::move(reserved)), suffix_(std::move(suffix)) {}

std::string Names::Fresh(const std::string& name) {
  const std::string stem = Stem(name);
  for (int& count = counts_[stem];; ++count) {
    std::string candidate = stem + (count ? std::to_string(count) : "") + suffix_;
    if (taken_.insert(candidate).second) return candidate;
  }
}

const std::string& Names::Get(int64_t id, const std::string& name) {
  const auto [entry, added] = given_.try_emplace(id);
  if (added) entry->second = Fresh(name);
  return entry->second;
}

}  // namespace docc
