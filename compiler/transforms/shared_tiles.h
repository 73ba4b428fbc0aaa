#pragma once

#include <optional>

#include "compiler/analysis/layouts.h"

namespace docc {

// for i { for j { .. a[j, i] .. } }   =>
//   for tile grid { alloc t; for lanes { t = a[the tile] }; for lanes { .. t[j, i] .. } }
// `kernel` is a grid of straight code. Its arrays that are read across their rows, or at many
// neighbouring places, go through shared memory, up to `max_bytes`. Nothing if there is no such
// array.
std::optional<Stmt> ThroughSharedTiles(const Stmt& kernel, const Layouts& layouts, int max_bytes);

}  // namespace docc
