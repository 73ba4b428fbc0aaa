// Statements seen as stages that sweep over the rows of some arrays, as those of a stencil do.
#pragma once

#include <optional>
#include <vector>

#include "compiler/analysis/layouts.h"
#include "compiler/ir/walk.h"

namespace docc {

// A loop with one row in each iteration, or a statement that works on one row, such as an edge.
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
  // Only those of arrays that some stage writes. No two rows of one stage depend on each other.
  std::vector<Touch> touches;

  // The part of the stage that is at these rows.
  Stmt OnRows(const Expr& from, const Expr& to) const;
};

// The most rows that lie between dependent work of two stages. Nothing if they are independent.
std::optional<int64_t> Distance(const Stage& a, const Stage& b);

struct Stages {
  std::vector<Stage> list;
  // The dimension that counts the rows, for each array that a sweep follows.
  std::map<Buffer, int, ById> dimensions;
  // The scalars that one sweep combines into, and nothing else touches.
  BufferSet reductions;
  Expr end;  // Once confined, no row from here on matters.

  // Nothing unless the rows tell all that the statements share. No row may depend on `varying`.
  static std::optional<Stages> Of(const Block& statements, const VarSet& varying);

  // Leaves out the rows that no written array has, such as that of a statement under a false
  // condition. A stage of one such row moves to the nearest edge, which keeps it in order.
  void Confine(const Layouts& layouts);

  // Bounds on the rows of all stages.
  Expr First() const;
  Expr Last() const;
  // The bytes in one row of all the arrays together, as an f64.
  Expr RowBytes(const Layouts& layouts) const;
};

}  // namespace docc
