#pragma once

#include <string>

#include "compiler/codegen/unit.h"
#include "compiler/ir/stmt.h"

namespace docc {

// A C file without includes, for gcc or clang with -fwrapv and -ffp-contract=off. It exports what
// runtime/abi.h lists.
std::string EmitC(const Function& function, const CodegenOptions& options);

}  // namespace docc
