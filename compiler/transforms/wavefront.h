#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

struct WavefrontShape {
  int skew;       // At least what LeastSkew gives, and positive.
  int tile_rows;  // A multiple of `rows_in_flight`.
  // The rows that advance together. With more than one, the innermost loop runs across them.
  int rows_in_flight;
  // Whether that innermost loop is unrolled. The body must then be one that Clone accepts.
  bool unrolled;
  // Tiles of about this many columns run on threads, one diagonal after another. Null for none.
  Expr tile_columns;
};

// for i { for j { A(i, j) } }   =>   for k { for i { A(i, k - skew * i) } }, in tiles.
// Both loops must have modest bounds, and the body no checks.
Block Wavefront(const Stmt& outer, const WavefrontShape& shape);

// for i { for j { A(i, j) } }   =>   for k { for i parallel { A(i, k - skew * i) } }, without
// tiles.
Block Diagonals(const Stmt& outer, int skew);

}  // namespace docc
