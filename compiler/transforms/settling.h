#pragma once

#include <optional>

#include "compiler/ir/stmt.h"

namespace docc {

// for t { if c(x) { x = f(x, t) } }   =>   for t { if c(x) { x = f(x, t) } else exit }
// For an innermost loop whose own values decide whether it changes them: once an iteration has
// changed nothing, no later one will. `label` must not be that of a scope around the loop.
std::optional<Stmt> StopWhenSettled(const Stmt& loop, int label);

}  // namespace docc
