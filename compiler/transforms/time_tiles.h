// Runs several steps of a time loop on each part of its arrays while that is in the cache.
#pragma once

#include <optional>

#include "compiler/analysis/stages.h"

namespace docc {

// for t { for r { A(r) }; for r { B(r) } }
//   =>   for band of steps { for front { for t in band { A(front - lag); B(front - lag - 1) } } }
// The body's stages may be under conditions. Each runs some rows behind those before it (its lag,
// which grows with t), so that its inputs are complete, and what it overwrites has been read.
class TimeLoop {
 public:
  // Nothing if the loop is not of that kind.
  static std::optional<TimeLoop> Of(const Stmt& loop, const Layouts& layouts);

  const Stages& stages() const { return stages_; }
  // The arrays that the body allocated, which must now come before the loop.
  const Block& allocations() const { return allocations_; }
  // The rows by which a step lags the one before it, and by which its last stage lags its first.
  int64_t slope() const { return slope_; }
  int64_t reach() const { return reach_; }

  // Any positive values are legal.
  struct Sizes {
    Expr steps;  // In one band.
    Expr tiles;  // At most, side by side in a band. Null for one, and no threads.
    Expr rows;   // That one stage does before the next stage runs.
  };

  // Cuts each band of steps into trapezoids, which threads can take independently, and then fills
  // the gaps between those. In each, a front moves down the rows through all the band's stages.
  //
  //   steps ^  |_____\   /____\   /_____|
  //         |  |______\ /______\ /______|
  //            +--------------------------> rows
  Block Tile(const Sizes& sizes) const;

 private:
  TimeLoop(Stmt loop, Stages stages) : loop_(std::move(loop)), stages_(std::move(stages)) {}

  void FindLags();
  // One time step at one position of the front. It does the rows r with `from <= r + lag < to` and
  // `left <= r - lag < right`.
  Block Step(const Expr& lag, const Expr& from, const Expr& to, const Expr& left,
             const Expr& right) const;

  Stmt loop_;
  Stages stages_;
  Block allocations_;
  std::vector<int64_t> lags_;
  int64_t slope_ = 0;
  int64_t reach_ = 0;
};

}  // namespace docc
