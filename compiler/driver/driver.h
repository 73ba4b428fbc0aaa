// From IR and options to C, with no frontend.
#pragma once

#include <string>

#include "compiler/codegen/c/unit.h"
#include "compiler/ir/stmt.h"
#include "compiler/passes/options.h"

namespace docc {

// What the C is for, beyond computing the function.
struct Output {
  Probes probes;
  // If not empty, the name of an entry that is linked with others and with the runtime.
  std::string linked_entry;
};

// Optimizes each function by itself. The observer sees the module after each pass over the entry.
Module Optimize(Module module, const Options& options,
                const std::function<void(std::string_view pass, Module)>& observer = nullptr);

// Moves the loops that the entry has several times into functions of their own.
Module WithCopiesShared(const Module& module, const Options& options);

// The C for a module, whether it has been optimized or not. It exports what runtime/core/abi.h
// lists.
std::string WriteC(const Module& module, const Options& options, const Output& output = {});

}  // namespace docc
