// Recognizes loop nests that are matrix products.
#pragma once

#include <optional>

#include "compiler/ir/stmt.h"

namespace docc {

// c[row, column] += alpha * a[row, inner] * b[inner, column], with each matrix at any strides.
struct MatrixProduct {
  const For* row;
  const For* column;
  const For* inner;
  Expr alpha;
  Expr a, b, c;  // Loads.
};

// Matches three perfectly nested rectangular loops, in any order, around such an update of f32 or
// f64, where c shares no memory with what the update reads.
std::optional<MatrixProduct> MatchMatrixProduct(const For& loop);

}  // namespace docc
