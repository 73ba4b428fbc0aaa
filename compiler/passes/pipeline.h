#pragma once

#include <functional>
#include <string_view>

#include "compiler/ir/stmt.h"
#include "compiler/passes/passes.h"

namespace docc {

// Sees the function after each pass.
using Observer = std::function<void(std::string_view pass, const Function&)>;

// Runs one pass, and verifies its result. If that fails, the function stays as it was: a pass that
// is `optional` is then skipped if the options allow that, and else InternalError is thrown.
void RunPass(std::string_view name, Pass pass, bool optional, Function& function,
             const Options& options);

// The first passes of Optimize, which bring different spellings of a nest to one form.
Function Normalize(Function function, const Options& options);

Function Optimize(Function function, const Options& options, const Observer& observer = nullptr);

}  // namespace docc
