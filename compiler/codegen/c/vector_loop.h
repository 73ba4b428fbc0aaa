#pragma once

#include <string>

#include "compiler/codegen/c/simd.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// C for the number of iterations to peel, from the counter's current value, to align the loop's
// vector stores. Nothing if that gains little, or if a sum's rounding would then depend on an
// address.
std::optional<std::string> StepsToAlignment(const For& loop, Unit& unit);

// If the loop only sets consecutive bytes to one value, writes a `memset` for when they are many.
// It advances the already declared counter to `end`.
void WriteLongFill(const For& loop, const std::string& end, Unit& unit, Code& code);

// Writes the vector part of a loop, which advances the already declared counter towards `end`. It
// leaves the remainder to a scalar tail, as well as everything from a step in which a check fails.
// `poll` writes a poll for interrupts, given the cycles of work since the last one. Returns true if
// no scalar tail is needed.
bool WriteVectorSteps(const For& loop, const std::string& end, Simd& simd, Unit& unit, Code& code,
                      const std::function<void(const std::string&)>& poll);

}  // namespace docc
