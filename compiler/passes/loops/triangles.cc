#include "compiler/analysis/dependence.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// The triangle on a block's diagonal still runs row by row, so blocks are small.
constexpr int kBlockRows = 16;

bool AddsUp(const Block& block) {
  return Contains(block, [](const Stmt& s) { return As<Store>(s) && As<Store>(s)->reduce; });
}

// for j in i + 1 .. n { A(j) }   =>   for k in 0 .. n - i - 1 { A(n - 1 - k) }
// In a back substitution, the columns start at the diagonal. Reversed, they start at the same
// column in every row, which is the form that Split needs.
Stmt WithFixedFirstColumn(const Stmt& stmt, const For& rows, const Facts& facts) {
  auto slides = [&](const Stmt& columns) {
    const For& loop = *As<For>(columns);
    return Uses(loop.begin, rows.var) ||
           std::ranges::any_of(Accesses::Of(loop.body).list, [&](const Access& a) {
             return std::ranges::any_of(
                 a.indices, [&](const Expr& e) { return Uses(e, loop.var) && Uses(e, rows.var); });
           });
  };
  const std::optional<Stmt> reversed = slides(stmt) ? Reverse(stmt, facts) : std::nullopt;
  return reversed && !slides(*reversed) ? *reversed : stmt;
}

// for i { for j in 0 .. i { A }; B }
//   =>   for block { for i in block { for j in 0 .. first { A } }
//                    for i in block { for j in first .. i { A }; B } }
// In a factorization or a substitution, the first part needs only the rows of earlier blocks.
Block Split(const Stmt& stmt, const Facts& facts, int block_rows) {
  const For& rows = *As<For>(stmt);
  size_t position = 0;
  while (position < rows.body.size() && !As<For>(rows.body[position])) ++position;
  if (position == rows.body.size() || !HasModestBounds(rows)) return {stmt};
  const For& given = *As<For>(rows.body[position]);
  if (!Uses({given.begin, given.end}, rows.var) || !AddsUp(given.body) ||
      TotalsForParallel(stmt, facts)) {
    return {stmt};
  }
  const Stmt inner = WithFixedFirstColumn(rows.body[position], rows, facts.Inside(rows));
  const For& columns = *As<For>(inner);
  const Expr slope = Slope(columns.end, rows.var);
  const VarSet local = Accesses::Of(rows.body).vars;
  if (!slope || AsInt(slope) != 1 || Uses(columns.begin, rows.var) || Uses(columns.begin, local) ||
      Uses(columns.end, local) || Prove(facts, Le(Length(rows), Index(4 * block_rows)))) {
    return {stmt};
  }
  const Stmt blocks = StripMine(stmt, Index(block_rows));
  const Stmt& block = As<For>(blocks)->body[0];
  const Expr corner = Canonical(Substitute(columns.end, {{rows.var, As<For>(block)->begin}}));
  const std::optional<Block> rest =
      Clone({WithBounds(inner, Max(corner, columns.begin), columns.end)});
  if (!rest) return {stmt};
  Block body = rows.body;
  body[position] = WithBounds(inner, columns.begin, corner);
  body.insert(body.begin() + position + 1, (*rest)[0]);
  const Facts inside = facts.Inside(*As<For>(blocks));
  const std::optional<Isolation> parts =
      Isolate(WithBody(block, std::move(body)), position, 1, inside);
  if (!parts || !IsParallel(parts->loop, inside)) return {stmt};
  Block result = parts->before;
  result.push_back(parts->loop);
  Append(result, parts->after);
  return {WithBody(blocks, std::move(result))};
}

}  // namespace

// Only the outermost triangle of a nest is split, as each split copies code.
void SplitTriangles(Function& function, const Options& options) {
  function.body = RewriteOuterLoops(
      function.body, Facts::AtEntry(function), [&](const Stmt& stmt, const Facts& facts) {
        const Options& own = options.At(stmt);
        if (As<For>(stmt)->cpu().fixed || !own.tile) return Block{stmt};
        const Block split = Split(stmt, facts, own.BlockSize(kBlockRows));
        if (split[0] != stmt) options.Note("triangle", stmt);
        return split;
      });
}

}  // namespace docc
