#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// Whether several iterations of a loop would gain from going through the scheduled loops in its
// body together: because they load the same vectors, or wait for their own recurrences.
bool GainsFromJamming(const For& loop);

// Whether the loop is over the rows of a small stencil, two of which load many of the same vectors.
bool RowsOverlap(const For& loop);

}  // namespace docc
