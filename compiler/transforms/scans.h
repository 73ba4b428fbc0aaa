// Transformations that bring running totals into parallel form.
#pragma once

#include <optional>

#include "compiler/ir/facts.h"

namespace docc {

// for i { a[i] = a[i - 1] + x }   =>   s = a[first - 1]; for i { s += x; a[i] = s }
std::optional<Stmt> WithRunningScalar(const Stmt& loop, const Facts& facts);

// for i { for j { A(i, j) } }   =>   for k { A(k / m, k % m) }
// This is always legal. The result is the loop itself unless its nest is rectangular and modest.
Stmt Flatten(const Stmt& loop);

// for i { s += x; A(s) }
//   =>   for chunk { t[chunk] = its sum of x }; t = exclusive prefix sums of t, starting from s;
//        for chunk { s1 = t[chunk]; for i in chunk { s1 += x; A(s1) } }
// The result is three kernels. IsScan must hold, and the bounds be modest.
Block ScanInChunks(const Stmt& loop, int64_t least_chunk);

}  // namespace docc
