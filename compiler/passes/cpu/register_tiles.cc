#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/lanes.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// The rows of a matrix that are read at once. The hardware prefetchers follow only so many streams.
constexpr int kStreams = 8;
// Rows of up to this many elements lie so close that they are one stream.
constexpr int kShortRow = 64;
constexpr int kShortRowsAtOnce = 128;
// In cycles for each store. A costlier body gains little from keeping its totals in registers.
constexpr int kMaxCost = 12;

// Whether the body is cheap, and only reduces into elements that depend on `row` and not on `step`.
bool Accumulates(const Block& body, const Var& row, const Var& step) {
  int cost = Cost(body);
  for (const Stmt& stmt : body) {
    const Store* store = As<Store>(stmt);
    if (As<Let>(stmt)) continue;
    cost -= kMaxCost;
    if (!store || !store->reduce || !Uses(store->indices, row) || Uses(store->indices, step))
      return false;
  }
  return cost <= 0;
}

bool ReadsSeveralRows(const Var& step, const Var& row, const Block& body) {
  return std::ranges::any_of(Accesses::Of(body).list, [&](const Access& a) {
    return a.indices.size() > 1 && Uses(a.indices, row) &&
           Uses(std::vector(a.indices.begin(), a.indices.end() - 1), step);
  });
}

class Tiler {
 public:
  Tiler(const Function& function, const Options& options) : layouts_(function), options_(options) {}

  Block operator()(const Stmt& stmt, const Facts& facts) const {
    const auto tiled = options_.At(stmt).tile_registers ? Tile(stmt, facts) : std::nullopt;
    if (tiled) options_.At(stmt).Note("registers", stmt);
    return {tiled.value_or(stmt)};
  }

 private:
  // for k { for j { c[j] += .. } }   =>   for j { for k { c[j] += .. } }, for any number of k.
  std::optional<Stmt> Sink(const Stmt& given, const Facts& facts) const {
    std::optional<Stmt> stmt = WithLetsSubstituted(given);
    const CpuSchedule& schedule = As<For>(given)->cpu();
    if (!stmt || schedule.IsOverTasks() || schedule.in_order) return std::nullopt;
    const For loop = *As<For>(*stmt);
    const For& inner = *As<For>(loop.body[0]);
    if (HasLoop(inner.body)) {
      const std::optional<Stmt> row = Sink(loop.body[0], facts.Inside(loop));
      if (!row) return std::nullopt;
      stmt = WithBody(*stmt, {*row});
    } else if (Lanes(inner, layouts_).Gathers() || !IsParallel(loop.body[0], facts.Inside(loop))) {
      return std::nullopt;
    }
    const For& row = *As<For>(As<For>(*stmt)->body[0]);
    if (!Accumulates(PerfectNest(row).back()->body, row.var, loop.var)) return std::nullopt;
    return Interchange(WithSchedule(*stmt, CpuSchedule{.fixed = true}), facts);
  }

  // Several summing loops, as over a convolution's window, are short, and move inside the row's
  // loop whole. A single one may run over a large matrix, so it is strip-mined, and one block moves
  // inside.
  std::optional<Stmt> Tile(const Stmt& stmt, const Facts& facts) const {
    const std::optional<Stmt> sunk = Sink(stmt, facts);
    if (!sunk || PerfectNest(*As<For>(*sunk)).size() > 2) return sunk;
    const For &row = *As<For>(*sunk), &steps = *As<For>(stmt);
    if (!ReadsSeveralRows(steps.var, row.var, row.body)) return sunk;
    if (!HasModestBounds(*As<For>(stmt)) || !HasModestBounds(row)) return std::nullopt;
    const Options& options = options_.At(stmt);
    const Expr size =
        Select(Or(Le(Length(row), Index(kShortRow)), Le(Length(steps), Index(2 * kStreams))),
               Index(options.BlockSize(kShortRowsAtOnce)), Index(options.BlockSize(kStreams)));
    const Stmt blocks = StripMine(row.body[0], size);
    return WithBody(blocks, {WithBody(*sunk, As<For>(blocks)->body)});
  }

  Layouts layouts_;
  const Options& options_;
};

}  // namespace

void TileForRegisters(Function& function, const Options& options) {
  function.body =
      RewriteOuterLoops(function.body, Facts::AtEntry(function), Tiler(function, options));
}

}  // namespace docc
