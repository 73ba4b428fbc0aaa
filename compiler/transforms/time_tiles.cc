#include "compiler/transforms/time_tiles.h"

#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/writer.h"

namespace docc {
namespace {

// Replaces each statement that is neither a Let nor an If, also inside those Ifs.
Block MapStages(const Block& block, const std::function<Block(const Stmt&)>& rewrite) {
  Block result;
  for (const Stmt& stmt : block) {
    if (As<Let>(stmt) || As<If>(stmt)) {
      result.push_back(MapBlocks(stmt, [&](const Block& arm) { return MapStages(arm, rewrite); }));
    } else {
      Append(result, rewrite(stmt));
    }
  }
  return result;
}

// Whether the block always allocates this shape. Only then may the allocation move in front of the
// loop: under a false condition, its extents may be negative or huge.
bool AlwaysAllocates(const Block& block, const std::vector<Expr>& shape) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    if (const If* branch = As<If>(stmt))
      return IsTrue(branch->condition) && AlwaysAllocates(branch->then_body, shape);
    return As<Alloc>(stmt) && Same(As<Alloc>(stmt)->shape, shape);
  });
}

}  // namespace

std::optional<TimeLoop> TimeLoop::Of(const Stmt& stmt, const Layouts& layouts) {
  const For& loop = *As<For>(stmt);
  if (!HasModestBounds(loop) || loop.schedule != Schedule{}) return std::nullopt;
  Block allocations, statements;
  const Block body = MapStages(loop.body, [&](const Stmt& inner) {
    (As<Alloc>(inner) ? allocations : statements).push_back(inner);
    return As<Alloc>(inner) ? Block{} : Block{inner};
  });
  const VarSet local = Accesses::Of({stmt}).vars;
  std::optional<Stages> stages = Stages::Of(statements, local);
  if (!stages || !stages->reductions.empty()) return std::nullopt;
  // Lets and conditions are evaluated again for each front, and allocations only once.
  const Effects effects = Effects::Of(statements);
  bool repeatable = true;
  Walk(MapStages(body, [](const Stmt&) { return Block{}; }), [&](const Stmt& control) {
    ForEachExpr(control, [&](const Expr& e) { repeatable &= !effects.Disturbs(e); });
  });
  for (const Stmt& alloc : allocations) {
    ForEachExpr(alloc, [&](const Expr& e) { repeatable &= !Uses(e, local); });
    repeatable &= AlwaysAllocates(loop.body, As<Alloc>(alloc)->shape);
  }
  if (!repeatable) return std::nullopt;
  stages->Confine(layouts);
  TimeLoop result(WithBody(stmt, body), std::move(*stages));
  result.allocations_ = std::move(allocations);
  result.FindLags();
  return result;
}

void TimeLoop::FindLags() {
  const std::vector<Stage>& list = stages_.list;
  lags_.assign(list.size(), 0);
  for (size_t b = 0; b < list.size(); ++b) {
    for (size_t a = 0; a < b; ++a) {
      if (const auto rows = Distance(list[a], list[b]))
        lags_[b] = std::max(lags_[b], lags_[a] + *rows);
    }
    reach_ = std::max(reach_, lags_[b]);
  }
  for (size_t b = 0; b < list.size(); ++b) {
    for (size_t a = 0; a < list.size(); ++a) {
      const auto rows = Distance(list[a], list[b]);
      if (rows) slope_ = std::max(slope_, lags_[a] + *rows - lags_[b]);
    }
  }
}

Block TimeLoop::Step(const Expr& lag, const Expr& from, const Expr& to, const Expr& left,
                     const Expr& right) const {
  size_t next = 0;
  return MapStages(As<For>(loop_)->body, [&](const Stmt&) {
    const Expr behind = Add(lag, Index(lags_[next]));
    Expr first = Sub(from, behind), last = Sub(to, behind);
    if (left) {
      first = Max(first, Add(left, behind));
      last = Min(last, Add(right, behind));
    }
    return Block{stages_.list[next++].OnRows(first, last)};
  });
}

Block TimeLoop::Tile(const Sizes& sizes) const {
  const For& loop = *As<For>(loop_);
  const CpuSchedule serial{.fixed = true};
  BlockWriter out(loop_->location);
  const Expr steps = out.Name("steps", sizes.steps), rows = out.Name("rows", sizes.rows);
  const Expr lag = out.Name("lag", Add(Mul(Sub(steps, Index(1)), Index(slope_)), Index(reach_)));
  const Expr first = out.Name("first", stages_.First()), last = out.Name("last", stages_.Last());
  const Expr top = Sub(first, lag), bottom = Add(last, lag);

  // Moves the front from `start` to `stop`, through all steps of a band.
  auto sweep = [&](BlockWriter& at, const Expr& band, const Expr& start, const Expr& stop,
                   const Expr& left, const Expr& right) {
    const Expr now = at.Name("now", Add(loop.begin, Mul(band, steps)));
    at.Loop("front", Index(0), CeilDiv(Sub(stop, start), rows), serial, [&](auto& in, auto& front) {
      const Expr from = in.Name("from", Add(start, Mul(front, rows)));
      const Expr to = in.Name("until", Min(Add(from, rows), stop));
      const Expr behind = Mul(Index(slope_), Sub(Ref(loop.var), now));
      in.Add(For{loop.var, now, Min(Add(now, steps), loop.end), Step(behind, from, to, left, right),
                 serial});
    });
  };
  const Expr bands = CeilDiv(Length(loop), steps);
  if (!sizes.tiles) {
    out.Loop("band", Index(0), bands, serial,
             [&](auto& in, auto& band) { sweep(in, band, first, bottom, nullptr, nullptr); });
    return out.block();
  }
  // The gap between two trapezoids is 2 * lag rows wide, and two gaps must not overlap.
  const Expr count = Sub(last, first), room = FloorDiv(count, Add(Mul(Index(2), lag), Index(1)));
  const Expr tiles = out.Name("tiles", Max(Min(sizes.tiles, room), Index(1)));
  auto border = [&](const Expr& k) { return Add(first, FloorDiv(Mul(count, k), tiles)); };
  out.Loop("band", Index(0), bands, serial, [&](BlockWriter& in_band, const Expr& band) {
    in_band.Loop(
        "phase", Index(0), Index(2), serial, [&](BlockWriter& in_phase, const Expr& phase) {
          const Expr gaps = Eq(phase, Index(1));
          const Expr end = Select(And(gaps, Eq(lag, Index(0))), Index(0), tiles);
          in_phase.Loop(
              "tile", phase, end, CpuSchedule{.parallel = true, .fixed = true},
              [&](auto& in, auto& k) {
                const Expr start = in.Name("start", border(k)), next = Add(k, Index(1));
                const Expr stop =
                    in.Name("stop", Select(gaps, Add(start, Mul(Index(2), lag)),
                                           Select(Eq(next, tiles), bottom, border(next))));
                const Expr left = in.Name("left", Select(Or(gaps, Eq(k, Index(0))), top, start));
                sweep(in, band, start, stop, left, in.Name("right", Select(gaps, start, last)));
              });
        });
  });
  return out.block();
}

}  // namespace docc
