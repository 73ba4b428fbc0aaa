#include "compiler/transforms/wavefront.h"

#include "compiler/ir/walk.h"
#include "compiler/ir/writer.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// Writes the loops of one tile: `tile_rows` rows from `top` on, and in each row i the columns j
// with `left <= j + skew * (i - top) < right`.
void WriteTile(BlockWriter& out, const Stmt& stmt, const WavefrontShape& shape, const Expr& top,
               const Expr& left, const Expr& right) {
  const For &rows = *As<For>(stmt), &columns = *As<For>(rows.body[0]);
  const CpuSchedule serial{.fixed = true};
  const Expr skew = Index(shape.skew), height = Index(shape.rows_in_flight);
  auto lag = [&](const Expr& row) { return Mul(skew, Sub(row, top)); };
  const Expr bottom = Min(Add(top, Index(shape.tile_rows)), rows.end), own_lag = lag(Ref(rows.var));
  if (shape.rows_in_flight == 1) {
    const Stmt row = WithBounds(rows.body[0], Max(columns.begin, Sub(left, own_lag)),
                                Min(columns.end, Sub(right, own_lag)));
    return out.Add(For{rows.var, top, bottom, {row}, serial});
  }
  out.Loop("group", Index(0), CeilDiv(Sub(bottom, top), height), serial,
           [&](BlockWriter& in, const Expr& group) {
             const Expr first = in.Name("first", Add(top, Mul(height, group)));
             const Expr last = in.Name("last", Min(Add(first, height), rows.end));
             const Expr start = in.Name("start", Max(left, Add(columns.begin, lag(first))));
             const Expr stop = in.Name("stop", Min(right, Add(columns.end, lag(last))));
             auto at = [&](const Expr& wave) {
               return RewriteExprs(Substitute(columns.body, {{columns.var, Sub(wave, own_lag)}}),
                                   Canonical);
             };
             auto some_rows = [&](BlockWriter& inside, const Expr& wave) {
               auto row_past = [&](const Expr& column) {
                 return Add(top, Add(FloorDiv(Sub(wave, column), skew), Index(1)));
               };
               inside.Add(For{rows.var, Max(first, row_past(columns.end)),
                              Min(last, row_past(columns.begin)), at(wave), serial});
             };
             if (!shape.unrolled) return in.Loop("wave", start, stop, serial, some_rows);
             // The waves from `full` to `fall` cross all rows of the group, and are unrolled.
             const Expr is_whole = Eq(last, Add(first, height));
             const Expr rise = Max(start, Add(columns.begin, lag(Sub(last, Index(1)))));
             const Expr full = in.Name("full", Select(is_whole, Min(rise, stop), stop));
             const Expr fall = in.Name("fall", Max(full, Min(stop, Add(columns.end, lag(first)))));
             in.Loop("side", Index(0), Index(2), serial, [&](BlockWriter& part, const Expr& side) {
               const Expr rising = Eq(side, Index(0));
               part.Loop("wave", Select(rising, start, fall), Select(rising, full, stop), serial,
                         some_rows);
               part.Loop("wave", full, Select(rising, fall, full), serial,
                         [&](BlockWriter& inside, const Expr& wave) {
                           for (int k = 0; k < shape.rows_in_flight; ++k) {
                             inside.Add(*Clone(at(wave), {{rows.var, Add(first, Index(k))}}));
                           }
                         });
             });
           });
}

}  // namespace

Block Wavefront(const Stmt& stmt, const WavefrontShape& shape) {
  const For &rows = *As<For>(stmt), &columns = *As<For>(rows.body[0]);
  const CpuSchedule serial{.fixed = true};
  const Expr height = Index(shape.tile_rows), lag = Index(shape.skew * shape.tile_rows);
  const Expr bands = CeilDiv(Length(rows), height), stop = Add(columns.end, lag);
  auto top = [&](auto& out, auto& band) {
    return out.Name("top", Add(rows.begin, Mul(height, band)));
  };
  BlockWriter out(stmt->location);
  if (!shape.tile_columns) {
    out.Loop("band", Index(0), bands, serial, [&](auto& in, auto& band) {
      WriteTile(in, stmt, shape, top(in, band), columns.begin, stop);
    });
    return out.block();
  }
  // A tile that is at least `lag` wide depends on two tiles of the band above: the one over it, and
  // the next. So each band runs two tiles behind the one above.
  const Expr width = out.Name("width", Max(shape.tile_columns, lag)), two = Index(2);
  const Expr across = out.Name("across", CeilDiv(Sub(stop, columns.begin), width));
  out.Loop(
      "diagonal", Index(0), Add(Mul(two, bands), across), serial, [&](auto& at, auto& diagonal) {
        at.Loop(
            "band", Max(Add(FloorDiv(Sub(diagonal, across), two), Index(1)), Index(0)),
            Min(Add(FloorDiv(diagonal, two), Index(1)), bands),
            CpuSchedule{.parallel = true, .fixed = true}, [&](BlockWriter& in, const Expr& band) {
              const Expr left =
                  in.Name("left", Add(columns.begin, Mul(width, Sub(diagonal, Mul(two, band)))));
              WriteTile(in, stmt, shape, top(in, band), left, Add(left, width));
            });
      });
  return out.block();
}

Block Diagonals(const Stmt& stmt, int skew) {
  const For &rows = *As<For>(stmt), &columns = *As<For>(rows.body[0]);
  auto lag = [&](const Expr& row) { return Mul(Index(skew), Sub(row, rows.begin)); };
  BlockWriter out(stmt->location);
  out.Loop("wave", columns.begin, Add(columns.end, lag(Sub(rows.end, Index(1)))),
           CpuSchedule{.fixed = true}, [&](BlockWriter& in, const Expr& wave) {
             auto row_past = [&](const Expr& column) {
               return Add(rows.begin, Add(FloorDiv(Sub(wave, column), Index(skew)), Index(1)));
             };
             const Block body =
                 Substitute(columns.body, {{columns.var, Sub(wave, lag(Ref(rows.var)))}});
             in.Add(For{rows.var, Max(rows.begin, row_past(columns.end)),
                        Min(rows.end, row_past(columns.begin)), RewriteExprs(body, Canonical),
                        CpuSchedule{.parallel = true, .fixed = true}});
           });
  return out.block();
}

}  // namespace docc
