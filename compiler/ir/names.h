#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace docc {

// Gives each variable and buffer an ASCII identifier of its own, close to its name.
class Names {
 public:
  // No identifier will be one of `reserved`. Each ends with `suffix`.
  explicit Names(std::unordered_set<std::string> reserved, std::string suffix = "");

  template <typename T>
  const std::string& operator()(const T& named) {
    return Get(named->id, named->name);
  }

  // An identifier that nothing else has.
  std::string Fresh(const std::string& name);
  // The identifier for `id`, which is made from `name` when it is first asked for.
  const std::string& Get(int64_t id, const std::string& name);

 private:
  std::unordered_set<std::string> taken_;
  std::string suffix_;
  std::unordered_map<std::string, int> counts_;
  std::unordered_map<int64_t, std::string> given_;
};

}  // namespace docc
