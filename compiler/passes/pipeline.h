// The passes by name, and the order in which they run.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "compiler/ir/stmt.h"
#include "compiler/passes/options.h"

namespace docc {

// Sees the function after each pass.
using Observer = std::function<void(std::string_view pass, const Function&)>;

struct NamedPass {
  std::string_view name;
  Pass* run;
  bool is_required = false;  // The function cannot be compiled without it.
};

std::span<const NamedPass> AllPasses();
// Throws InvalidInput for an unknown name.
const NamedPass& PassNamed(std::string_view name);

// Runs one pass, and verifies its result. If that fails, the function stays as it was. The pass is
// then skipped if it is not required and the options allow that; else InternalError is thrown.
void RunPass(const NamedPass& pass, Function& function, const Options& options);

// The first passes of Optimize, which bring different spellings of a nest to one form.
Function Normalize(Function function, const Options& options);

Function Optimize(Function function, const Options& options, const Observer& observer = nullptr);

}  // namespace docc
