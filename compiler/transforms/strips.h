// Runs a pipeline of stages strip by strip, so that its temporaries shrink to a few rows.
#pragma once

#include <optional>

#include "compiler/analysis/stages.h"

namespace docc {

// alloc t[n]; for i { t[i] = A }; for i { B(t[i], t[i + 1]) }
//   =>   for strip { alloc t[rows + 1]; for i in the strip and one more row { t[i] = A };
//                    for i in the strip { B(t[i], t[i + 1]) } }
// The rows of a temporary that two strips need are computed by both, so strips are independent.
class Pipeline {
 public:
  // `temporaries` are the allocations that only these statements use. Nothing if a row that
  // several strips would compute is not a temporary's.
  static std::optional<Pipeline> Of(const Block& statements, const Block& temporaries);

  const Stages& stages() const { return stages_; }
  // The most rows that a stage computes beyond those of its strip.
  int64_t overlap() const;

  // Any positive number of rows is legal.
  Block InStrips(const Expr& rows, bool parallel) const;

 private:
  // Rows before and after those of the strip.
  struct Margin {
    int64_t before = 0, after = 0;

    void Cover(const Margin& other, int64_t offset);
  };

  explicit Pipeline(Stages stages) : stages_(std::move(stages)) {}

  Stages stages_;
  Block temporaries_;
  std::vector<Margin> stage_margins_;
  std::map<Buffer, Margin, ById> array_margins_;
};

}  // namespace docc
