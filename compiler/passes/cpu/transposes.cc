#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// Small enough that the cache lines of a tile's columns stay in the L1 cache until all are used.
constexpr int kTileSide = 32;

// Whether `along` moves the access along a row of memory, and `across` from row to row.
bool Walks(const Access& access, const Var& along, const Var& across) {
  const std::vector<Expr>& at = access.indices;
  return at.size() > 1 && Uses(at.back(), along) && !Uses(at.back(), across) && Uses(at, across);
}

// for i { for j { b[i, j] = a[j, i] } }
//   =>   for rows { for columns { for i in rows { for j in columns { b[i, j] = a[j, i] } } } }
Block Tile(const Stmt& stmt, const Facts& facts, const Options& options) {
  const int side = options.BlockSize(kTileSide);
  const For& outer = *As<For>(stmt);
  const For* inner = RectangularInner(outer);
  if (!options.tile || !inner || HasLoop(inner->body)) return {stmt};
  for (const For* loop : {&outer, inner}) {
    if (loop->schedule != Schedule{} || !HasModestBounds(*loop) || MaxLength(*loop) <= side)
      return {stmt};
  }
  const std::vector<Access> accesses = Accesses::Of(inner->body).list;
  auto any_walks = [&](const Var& along, const Var& across) {
    return std::ranges::any_of(accesses, [&](const Access& a) { return Walks(a, along, across); });
  };
  if (!any_walks(outer.var, inner->var) || !any_walks(inner->var, outer.var) ||
      !IsParallel(outer.body[0], facts.Inside(outer)) || !Interchange(stmt, facts)) {
    return {stmt};
  }
  options.Note("transposes", stmt);
  const Stmt rows = StripMine(stmt, Index(side)), columns = StripMine(outer.body[0], Index(side));
  const Stmt tile = WithSchedule(WithBody(As<For>(rows)->body[0], As<For>(columns)->body),
                                 CpuSchedule{.fixed = true});
  return {WithBody(rows, {WithBody(columns, {tile})})};
}

}  // namespace

void TileTransposes(Function& function, const Options& options) {
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function),
      [&](const Stmt& stmt, const Facts& facts) { return Tile(stmt, facts, options.At(stmt)); });
}

}  // namespace docc
