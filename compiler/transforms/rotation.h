#pragma once

#include <optional>

#include "compiler/analysis/layouts.h"

namespace docc {

struct Unrotated {
  Block before;
  Stmt loop;
  Block after;
  // The result is valid only for a loop of at least this many steps. After fewer, a slot could end
  // up referring to the ring's copy of its first array, and not to that array.
  int min_steps;
};

// For a loop that ends by swapping its slots, or by pointing some at new arrays, which is how
// `u, v = v, u` and `u = step(u)` are traced:
//
//   for t { view u = s; view v = r; A(u, v); bind s = v; bind r = u }
//     =>   view u = s; view v = r; for t by 2 { A(u, v); A(v, u) }; bind s and r by the parity
//
// New arrays become a ring of buffers, which starts as a copy of what their slot held.
std::optional<Unrotated> Unrotate(const Stmt& loop, const Layouts& layouts);

}  // namespace docc
