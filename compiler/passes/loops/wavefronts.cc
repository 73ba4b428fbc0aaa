#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/latency.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/rename.h"
#include "compiler/transforms/wavefront.h"

namespace docc {
namespace {

constexpr int kMaxSkew = 4;
constexpr int kRowsInFlight = 6;
// The most operations in a body that is unrolled across those rows, as a multiple of `max_unroll`.
constexpr int kUnrolledSize = 12;
constexpr int kGroupsInTile = 6;

// The loop with the innermost loops in its body fused, if one of them is a recurrence.
std::optional<Stmt> WithRowsFused(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  const Facts inside = facts.Inside(loop);
  auto is_innermost = [](const Stmt& s) {
    return As<For>(s) && !HasLoop(As<For>(s)->body) && As<For>(s)->schedule == Schedule{};
  };
  if (loop.body.empty() || !std::ranges::all_of(loop.body, is_innermost) ||
      std::ranges::all_of(loop.body, [&](const Stmt& s) { return RunsInLockstep(s, 2, inside); })) {
    return std::nullopt;
  }
  std::optional<Stmt> row = loop.body[0];
  for (size_t k = 1; row && k < loop.body.size(); ++k) row = Fuse(*row, loop.body[k], inside);
  return row ? std::optional(WithBody(stmt, {*row})) : std::nullopt;
}

Block Skew(const Stmt& given, const Expr& threads, const Facts& facts, const Options& options) {
  if (As<For>(given)->schedule != Schedule{} || Effects::Of(given).checks) return {given};
  const std::optional<Stmt> stmt = WithRowsFused(given, facts);
  if (!stmt) return {given};
  const For &rows = *As<For>(*stmt), &columns = *As<For>(rows.body[0]);
  const bool waits = IsLatencyBound(columns);
  const Expr length = Length(columns);
  if (!HasModestBounds(rows) || !HasModestBounds(columns) ||
      !(waits || options.HasThreads() || options.OnGpu()) ||
      length->range.hi < options.BlockSize(4 * kRowsInFlight) || TotalsForParallel(*stmt, facts)) {
    return {given};
  }
  const std::optional<int> skew = LeastSkew(*stmt, kMaxSkew, facts);
  if (!skew) return {given};
  options.Note("wavefront", given);
  if (options.OnGpu()) return Diagonals(*stmt, std::max(*skew, 1));
  const int group = options.BlockSize(kRowsInFlight);
  // With one more column of skew, a row needs what the row above computed two waves ago, not in the
  // last one, and so does not wait for it.
  WavefrontShape shape{
      std::max(*skew + waits, 1), group * options.BlockSize(kGroupsInTile), waits ? group : 1,
      CodeSize(columns.body) <= kUnrolledSize * options.target.max_unroll && Clone(columns.body)};
  if (options.HasThreads()) {
    const int64_t least =
        options.target.parallel_min_work / (shape.tile_rows * CodeSize(columns.body) / 2 + 1);
    // Every second tile across a band can run at once, so this gives each thread one. Narrower
    // tiles would cost more to start, and would cut the rows that the prefetcher follows.
    const Expr skewed_length = Add(length, Index(shape.skew * shape.tile_rows));
    const Expr share = CeilDiv(skewed_length, Mul(Index(2), threads));
    shape.tile_columns = Max(share, Index(std::min<int64_t>(least, int64_t{1} << 40)));
  }
  return Wavefront(*stmt, shape);
}

// Statements such as `table[i, 0] = i` go into loops of their own, if the rest can then be skewed.
Block SkewBetweenEdges(const Stmt& stmt, const Expr& threads, const Facts& facts,
                       const Options& options) {
  const Block& body = As<For>(stmt)->body;
  auto is_loop = [](const Stmt& s) { return HasLoop({s}); };
  const auto row = std::ranges::find_if(body, is_loop);
  if (body.size() == 1 || std::ranges::count_if(body, is_loop) != 1)
    return Skew(stmt, threads, facts, options);
  const For* inner = As<For>(*row);
  if (!inner || HasLoop(inner->body) || As<For>(stmt)->schedule != Schedule{} ||
      RunsInLockstep(*row, 2, facts.Inside(*As<For>(stmt)))) {
    return {stmt};
  }
  const std::optional<Isolation> parts = Isolate(stmt, row - body.begin(), 0, facts);
  const Block skewed = parts ? Skew(parts->loop, threads, facts, options) : Block{};
  if (!parts || skewed[0] == parts->loop) return {stmt};
  Block result = parts->before;
  Append(result, skewed);
  Append(result, parts->after);
  return result;
}

}  // namespace

void MakeWavefronts(Function& function, const Options& options) {
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function), [&](const Stmt& stmt, const Facts& facts) {
        const Options& own = options.At(stmt);
        return own.tile ? SkewBetweenEdges(stmt, Ref(function.threads), facts, own) : Block{stmt};
      });
}

}  // namespace docc
