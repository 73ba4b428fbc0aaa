// Bounds on what varies inside a block, in terms of what is known before it starts.
#pragma once

#include "compiler/ir/walk.h"

namespace docc {

class Extremes {
 public:
  explicit Extremes(const Block& block);

  // An upper bound on the index throughout the block, or null if none is found.
  Expr Upper(const Expr& index) const;
  // The same for the product of some extents, as an f64. Negative ones count as zero.
  Expr UpperProduct(const std::vector<Expr>& extents) const;
  // The same for the shape of an array. It also asks the prover, whose bounds may be very loose.
  Expr UpperSize(std::vector<Expr> shape) const;
  // Roughly, the most times that any statement in a part of the block runs, as an f64.
  Expr Volume(const Block& part) const;

 private:
  Expr Upper(const Expr& index, int& budget) const;

  VarSet locals_;
  std::map<Var, Stmt, ById> declarations_;
};

// Whether no statement of the block can run more than this many times.
bool IsBrief(const Block& block, double iterations);

std::vector<Expr> Lengths(const std::vector<const For*>& nest);

}  // namespace docc
