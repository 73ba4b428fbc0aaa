#pragma once

#include <functional>
#include <string_view>

#include "compiler/ir/stmt.h"
#include "compiler/passes/options.h"

namespace docc {

// Sees the function after each pass.
using Observer = std::function<void(std::string_view pass, const Function&)>;

// The first passes of Optimize, which bring different spellings of a nest to one form.
Function Normalize(Function function, const Options& options);

Function Optimize(Function function, const Options& options, const Observer& observer = nullptr);

}  // namespace docc
