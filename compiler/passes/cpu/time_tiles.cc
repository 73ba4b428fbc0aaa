#include "compiler/transforms/time_tiles.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/rotation.h"

namespace docc {
namespace {

// The most rows by which the last sweep of a band may lag the first, if those rows are to stay in
// the L2 cache ("near") or in the L3 cache ("far"). There, a few sweeps suffice to hide memory's
// cost.
constexpr int64_t kMaxLag = 256;
constexpr int64_t kMaxFarLag = 64;
// If the L2 cache holds fewer rows than this, tiles are made for the L3 cache.
constexpr int64_t kMinNearLag = 12;
constexpr int64_t kPairsInFront = 2;
// The gaps between trapezoids take a second phase, so they should be a small part of the rows.
constexpr int64_t kRowsPerLag = 8;
// Where the gaps stay small, more tiles than threads even out the load.
constexpr int64_t kTilesPerThread = 8;

Expr Ratio(const Expr& a, const Expr& b) { return Apply(Op::kDiv, {a, b}); }

// Whether the sweeps go over the same memory in every step.
bool Revisits(const Stages& stages, const Var& time) {
  return std::ranges::none_of(stages.list, [&](const Stage& stage) {
    const Accesses accesses = Accesses::Of({stage.stmt});
    return stage.shift && std::ranges::any_of(accesses.list, [&](const Access& access) {
             return Uses(access.indices, time) &&
                    Uses(Load(access.buffer, access.indices), accesses.vars);
           });
  });
}

class Tiler {
 public:
  Tiler(const Function& function, const Options& options)
      : layouts_(function),
        options_(options),
        threads_(options.HasThreads() ? Ref(function.threads) : Index(1)) {}

  Block operator()(const Stmt& stmt, const Facts& facts) {
    const For& loop = *As<For>(stmt);
    if (!options_.At(stmt).tile || !HasLoop(loop.body) || MaxLength(loop) < 2) return {stmt};
    const std::optional<Unrotated> plain = Unrotate(stmt, layouts_);
    if (!plain) return Tile(stmt, facts).value_or(Block{stmt});
    // Each copy of the body has temporaries of its own.
    layouts_.Learn(plain->before);
    layouts_.Learn({plain->loop});
    const std::optional<Block> tiled = Tile(plain->loop, facts);
    if (!tiled) return {stmt};
    If choice{Le(Index(plain->min_steps), Length(loop)), plain->before};
    Append(choice.then_body, *tiled);
    Append(choice.then_body, plain->after);
    if (plain->min_steps > 1) choice.else_body = {stmt};
    return {MakeStmt(std::move(choice), stmt->location)};
  }

 private:
  std::optional<Block> Tile(const Stmt& stmt, const Facts& facts) const {
    const For& loop = *As<For>(stmt);
    const std::optional<TimeLoop> time = TimeLoop::Of(stmt, layouts_);
    if (!time || !Revisits(time->stages(), loop.var) || IsParallel(stmt, facts))
      return std::nullopt;
    const Expr first = time->stages().First(), last = time->stages().Last();
    if (Sub(last, first)->range.hi < options_.At(stmt).BlockSize(2 * kRowsPerLag))
      return std::nullopt;
    options_.Note("time-tiles", stmt);
    BlockWriter out(stmt->location);
    out.Add(time->allocations());
    out.Add(time->Tile(Choose(out, *time, stmt, Sub(last, first))));
    return Block{MakeStmt(If{Lt(loop.begin, loop.end), out.block()}, stmt->location)};
  }

  // The sizes depend on the arrays, so the generated code works them out.
  TimeLoop::Sizes Choose(BlockWriter& out, const TimeLoop& time, const Stmt& stmt,
                         const Expr& rows) const {
    const For& loop = *As<For>(stmt);
    const Options& options = options_.At(stmt);
    const Caches& caches = options.target.caches;
    const Expr row_bytes = out.Name("row_bytes", time.stages().RowBytes(layouts_));
    auto rows_in = [&](const Expr& bytes, int64_t most) {
      return Count(Ratio(bytes, row_bytes), 1, most);
    };
    TimeLoop::Sizes sizes{Index(options.BlockSize(kMaxLag)), nullptr,
                          rows_in(Real(caches.l1 / 2), kStretch)};
    if (const int64_t slope = time.slope()) {
      const Expr near = out.Name("near", rows_in(Real(caches.l2 * 5 / 8), kMaxLag));
      // Jammed rows share their loads, if a front has enough of them.
      const Expr pairs = Min(FloorDiv(near, Index(kMinNearLag)), Index(kPairsInFront));
      sizes.rows = Max(sizes.rows, Mul(Index(2), pairs));
      // Arrays that fit the L3 cache as a whole gain nothing from tiles made for it.
      const Expr fits = Le(Mul(row_bytes, Cast(Type::kF64, rows)), Real(caches.l3 / 2));
      const Expr share = Ratio(Real(caches.l3 / 4), Cast(Type::kF64, threads_));
      const Expr far = Select(fits, Index(1), rows_in(share, kMaxFarLag));
      Expr lag = Select(Le(Index(std::max(kMinNearLag, 2 * slope)), near), near, far);
      if (options.HasThreads()) {
        lag = Min(lag, FloorDiv(rows, Mul(Index(options.BlockSize(kRowsPerLag)), threads_)));
      }
      sizes.steps = Max(FloorDiv(lag, Index(slope)), Index(1));
    }
    const Expr total = Length(loop);
    sizes.steps = out.Name("steps", Max(Min(sizes.steps, total), Index(1)));
    if (!options.HasThreads()) return sizes;
    const Expr band =
        Mul(Work({stmt}), Ratio(Cast(Type::kF64, sizes.steps), Cast(Type::kF64, total)));
    const Expr shares = Count(Mul(band, Real(1 / (kVectorGain * options.target.parallel_min_work))),
                              1, kMaxThreads);
    const Expr lags = Mul(sizes.steps, Index(kRowsPerLag * time.slope()));
    const Expr each = FloorDiv(rows, Max(Mul(lags, threads_), Index(1)));
    sizes.tiles = Min(shares, Mul(threads_, Max(Min(each, Index(kTilesPerThread)), Index(1))));
    return sizes;
  }

  Layouts layouts_;
  const Options& options_;
  Expr threads_;
};

}  // namespace

void TileTimeLoops(Function& function, const Options& options) {
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), Tiler(function, options));
}

}  // namespace docc
