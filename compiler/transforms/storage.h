// Transformations that shrink arrays, or make them private to an iteration. `alloc` is an
// allocation whose address is not taken. Each returns nothing where it would change the result.
#pragma once

#include <optional>

#include "compiler/analysis/accesses.h"
#include "compiler/ir/facts.h"

namespace docc {

// alloc t[n, m]; for i { .. t[i, j] .. }   =>   for i { alloc t[m]; .. t[j] .. }
// The loop must be the only user of the allocation.
std::optional<Stmt> Shrink(const Stmt& alloc, const Stmt& loop);

// alloc t[m]; for i { t[:] = ..; .. t[j] .. }   =>   for i { alloc t[m]; t[:] = ..; .. t[j] .. }
// Each iteration must write all that it reads. The loop must be the last user of the allocation.
std::optional<Stmt> Privatize(const Stmt& alloc, const Stmt& loop, const Facts& facts);

// for j { a[i] += .. }   =>   t = a[i]; for j { t += .. }; a[i] = t
// `element` is one of `accesses`, which are the loop's. It must be safe to touch before the loop.
std::optional<Block> KeepInScalar(const Stmt& loop, const Accesses& accesses, const Access& element,
                                  const Facts& facts);

}  // namespace docc
