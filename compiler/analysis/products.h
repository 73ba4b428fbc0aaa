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

  Contract::Scaled Scaled() const {
    return !scaled ? Contract::kNeither : scaled == a ? Contract::kA : Contract::kB;
  }

  static std::optional<Factors> Of(const Expr& term, const VarSet& counters);
};

// The Contract that a nest is: three perfectly nested rectangular loops, in any order, around an
// update of f32 or f64 that shares no memory with what it reads. If the sum's loop is innermost, a
// store of zero may come before it, and an epilogue after it. The caller must make sure that such
// an epilogue is as a Contract requires.
std::optional<Contract> AsContract(const For& nest);

// The Contract that runs `product` for each value of the batch's counter, in one call.
std::optional<Contract> AsBatch(const Axis& batch, const Contract& product);

}  // namespace docc
