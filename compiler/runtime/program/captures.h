// Writes the captures of one lifted function into a folder of its own, as docs/debugging.md has it.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "compiler/runtime/program/abi.h"

namespace docc::runtime::program {

class Captures {
 public:
  explicit Captures(const docc_capturing& given) : given_(given) {}

  // `words` are those that compiler/codegen/c/probes.h describes. A failure is only reported.
  void Save(int region, bool is_end, const docc_word* words);

 private:
  struct Entry {
    int region;
    long run;
    std::string inputs, outputs = "null";
  };

  bool HasFolder();
  // The JSON that says where the fields are saved, or "null" if one cannot be.
  std::string SaveFields(const Entry& entry, bool is_end, const docc_word* words) const;

  const docc_capturing& given_;
  std::mutex mutex_;
  int process_ = 0;
  std::string folder_;
  std::vector<Entry> entries_;
  std::map<std::pair<long, int>, size_t> open_;  // By thread and region.
};

}  // namespace docc::runtime::program
