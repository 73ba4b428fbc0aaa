#pragma once

#include <optional>

#include "compiler/analysis/layouts.h"

namespace docc {

// for i { for j { .. a[j, i] .. } }   =>
//   for tile grid { alloc t; for lanes { t = a[the tile] }; for lanes { .. t[j, i] .. } }
// `kernel` is a grid loop with no other loops inside. The arrays that it reads transposed, or as a
// stencil, are staged in up to `max_bytes` of shared memory. Nothing if there is no such array.
std::optional<Stmt> ThroughSharedTiles(const Stmt& kernel, const Layouts& layouts, int max_bytes);

}  // namespace docc
