// What docc-opt does, apart from its files, so that tests can run it without a process.
#pragma once

#include <string>
#include <vector>

#include "compiler/passes/options.h"

namespace docc {

extern const char* const kOptUsage;

struct OptCommand {
  Options options;
  std::vector<std::string> passes;
  bool emits_c = false;

  // Reads flags of the form `--name` and `--name=value`. Throws InvalidInput for a bad one.
  static OptCommand From(const std::vector<std::string>& flags);

  // Takes IR text, and gives IR text or C.
  std::string Run(const std::string& text) const;
};

// The names that `--passes` takes, besides `all`.
std::vector<std::string> OptPassNames();

}  // namespace docc
