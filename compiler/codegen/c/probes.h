// C that tells the runtime what a region does.
#pragma once

#include "compiler/analysis/regions.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// Starts or stops the clock of a region.
void WriteClock(const Stmt& region, bool is_end, Unit& unit, Code& code);

// Shows the host a region's surroundings, in the order of their fields: a word for each variable
// and scalar; for each array its address, its extents and its strides; and two for each slot.
void WriteCapture(const Stmt& region, bool is_end, Unit& unit, Code& code);

// Adds an f64 to the count of operations.
void WriteCount(const Expr& operations, Unit& unit, Code& code);

// For a debug build, a comment with the place that the following lines come from.
void WriteLineMark(Location location, const Unit& unit, Code& code);

}  // namespace docc
