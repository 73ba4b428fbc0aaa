// Probes: C that lets the profiling and capture tools observe a region.
#pragma once

#include "compiler/analysis/regions.h"
#include "compiler/codegen/c/unit.h"

namespace docc {

// Starts or stops the clock of a region.
void WriteClock(const Stmt& region, bool is_end, Unit& unit, Code& code);

// Passes a region's free variables to the host, in the order of `Surroundings`: a word for each
// variable and scalar; for each array its address, extents and strides; and two for each slot.
void WriteCapture(const Stmt& region, bool is_end, Unit& unit, Code& code);

// Adds `operations`, an f64, to the call's count of arithmetic operations.
void WriteCount(const Expr& operations, Unit& unit, Code& code);

// In a debug build, writes a comment with the source location of the lines that follow.
void WriteLineMark(Location location, const Unit& unit, Code& code);

}  // namespace docc
