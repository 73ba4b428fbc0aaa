#pragma once

#include <string>

#include "compiler/codegen/c/unit.h"
#include "compiler/ir/stmt.h"

namespace docc {

// A C file without includes, for gcc or clang with -fwrapv and -ffp-contract=off. It exports what
// runtime/core/abi.h lists. It can be built whole, or as several objects at once, each with
// DOCC_PARTS defined as their number and DOCC_PART as its own, from 0.
std::string EmitC(const Module& module, const CodegenOptions& options);

}  // namespace docc
