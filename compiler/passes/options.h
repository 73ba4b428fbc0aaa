// What the user can choose about a compilation.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "compiler/analysis/machine.h"

namespace docc {

enum class Target { kNone, kSequential, kOpenMp };

// Throws InvalidInput for an unknown name.
Target TargetNamed(std::string_view name);

struct Options {
  Target target;
  Machine machine;
  bool fp_contract = true;
  bool normalize = true;
  bool einsum = true;
  bool vectorize = true;
  int64_t proof_budget;

  Options(Target target, const Machine& machine);

  // Sets one of RegisteredOptions(). Throws InvalidInput for an unknown key.
  void Set(std::string_view key, int64_t value);

  bool FusesMultiplyAdd() const { return fp_contract && machine.has_fma; }
};

struct RegisteredOption {
  std::string_view key;
  bool is_flag;
  int64_t default_value;
  std::string_view doc;
  void (*apply)(Options&, int64_t);
};

std::span<const RegisteredOption> RegisteredOptions();

}  // namespace docc
