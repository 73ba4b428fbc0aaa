#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// Whether unroll-and-jam of the loop pays: its iterations load the same vectors in their inner
// loops, or those loops are recurrences, whose latency several independent copies would hide.
bool GainsFromJamming(const For& loop);

// Whether the loop is over the rows of a small stencil, two of which load many of the same vectors.
bool RowsOverlap(const For& loop);

}  // namespace docc
