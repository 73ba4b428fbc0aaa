#pragma once

#include <string>

#include "compiler/codegen/c/simd.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// C for the iterations, from the counter's present value on, before the loop's vector stores are
// aligned. Nothing if that does not matter, or if a sum would then depend on an address.
std::optional<std::string> StepsToAlignment(const For& loop, Unit& unit);

// Writes the vector steps of a loop. The counter is declared, and they advance it towards `end`;
// what they leave is for scalar code. They also leave the iterations in which a check fails.
// `poll` writes a poll for interrupts, given the work since the last one. Returns whether they
// leave nothing.
bool WriteVectorSteps(const For& loop, const std::string& end, Simd& simd, Unit& unit, Code& code,
                      const std::function<void(const std::string&)>& poll);

}  // namespace docc
