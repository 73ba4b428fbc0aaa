#pragma once

#include <string>

#include "compiler/codegen/c/memory.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// Moves the loop into a function of its own that runs a chunk of it, and writes the call that
// shares the chunks out among threads.
void WriteParallelLoop(const Stmt& stmt, Unit& unit, MemoryText& memory, Code& code);

}  // namespace docc
