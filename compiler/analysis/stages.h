// Statements seen as stages that sweep over the rows of some arrays, as those of a stencil do.
#pragma once

#include <optional>
#include <vector>

#include "compiler/analysis/layouts.h"
#include "compiler/ir/walk.h"

namespace docc {

// A sweep, which is a loop that handles one row in each iteration, or a statement that handles a
// single row, such as a boundary condition.
struct Stage {
  // While the stage is at row r, it touches row r + offset of the array.
  struct Touch {
    Buffer array;
    int64_t offset;
    bool writes;
  };

  Stmt stmt;
  Expr first, last;  // Its rows are those from `first` up to `last`.
  // A sweep is at the row `counter + shift`. Null for a statement of one row.
  Expr shift;
  // Only for the arrays that some stage writes. No two rows of one stage depend on each other.
  std::vector<Touch> touches;

  // The part of the stage that is at these rows.
  Stmt OnRows(const Expr& from, const Expr& to) const;
};

// The greatest dependence distance between two stages, in rows. Nothing if they are independent.
std::optional<int64_t> Distance(const Stage& a, const Stage& b);

struct Stages {
  std::vector<Stage> list;
  // The dimension that counts the rows, for each array that a sweep follows.
  std::map<Buffer, int, ById> dimensions;
  // The scalars that one sweep combines into, and nothing else touches.
  BufferSet reductions;
  Expr end;  // Set by Confine: no stage has a row from here on.

  // Nothing unless every dependence between the statements has a constant distance in rows. No row
  // number may depend on the variables in `varying`.
  static std::optional<Stages> Of(const Block& statements, const VarSet& varying);

  // Clamps the stages' rows to those of the written arrays. A statement under a false condition may
  // name any row; it moves to the nearest edge, which keeps its order among the stages.
  void Confine(const Layouts& layouts);

  // Bounds on the rows of all stages.
  Expr First() const;
  Expr Last() const;
  // The bytes in one row of all the arrays together, as an f64.
  Expr RowBytes(const Layouts& layouts) const;
};

}  // namespace docc
