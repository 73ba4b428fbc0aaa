// Recognizes loop nests that are matrix products.
#pragma once

#include <optional>

#include "compiler/ir/walk.h"

namespace docc {

// Whether `e` is a load, each of whose subscripts moves by a fixed amount with each counter.
bool IsStrided(const Expr& e, const VarSet& counters);

// A term of a sum as alpha * a * b, where a and b are loads that move through memory at fixed
// strides with each of the counters, and alpha does not depend on those. Both may
// be bf16 loads that are widened to f32.
struct Factors {
  Expr alpha, a, b;
  // Which of a and b the term multiplies by a scale that may be huge or tiny, before it takes their
  // product. Null if neither.
  Expr scaled;

  // The term again, with its scale in that place.
  Expr Term() const;

  static std::optional<Factors> Of(const Expr& term, const VarSet& counters);
};

// c[row, column] += alpha * a[row, inner] * b[inner, column], with each matrix at any strides.
struct MatrixProduct {
  const For* row;
  const For* column;
  const For* inner;
  Expr alpha;
  Expr a, b, c;         // Loads.
  Expr scaled;          // The one of a and b that alpha belongs to, as in Factors, or null.
  bool clears = false;  // Whether c is set to zero first.
  Block epilogue;       // What runs for each element of c, once that is complete.
};

// Matches three perfectly nested rectangular loops, in any order, around such an update of f32 or
// f64, where c shares no memory with what the update reads. If the inner loop is innermost, a store
// of zero to c may come before it, and an epilogue after it; that the iterations of the epilogue
// are independent, and leave a, b and alpha alone, is for whoever marks the nest to make sure.
std::optional<MatrixProduct> MatchMatrixProduct(const For& loop);

}  // namespace docc
