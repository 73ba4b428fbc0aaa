#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/layouts.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

constexpr int kMaxParts = 4;

// Roughly, the cache lines that the accesses touch if the loop over `var` is innermost. Frontends
// put the dimension with the shortest stride last.
int StrideCost(const Accesses& accesses, const Var& var, const Layouts& layouts) {
  int total = 0;
  for (const Access& access : accesses.list) {
    const int rank = access.buffer->rank;
    // A short last axis with a constant subscript, as for the parts of a complex number or the
    // coordinates of a point, counts as one element.
    const bool has_parts = rank > 1 && IsConst(access.indices.back()) &&
                           layouts.Of(access.buffer).shape.back()->range.hi <= kMaxParts;
    for (int d = 0; d < rank; ++d) {
      if (!Uses(access.indices[d], var)) continue;
      const Expr slope = Slope(access.indices[d], var);
      const bool near = d == rank - 1 - has_parts && slope && IsConst(slope);
      total += (near ? 1 : 8 + rank - d) * (access.writes ? 2 : 1);
      break;
    }
  }
  return total;
}

// Whether the accesses are those of a convolution, as in `out[position] += a[position + tap]`. The
// loop over the taps is short, so that over the positions is the better one to vectorize.
bool SlidesAWindow(const Accesses& accesses, const Var& position, const Var& tap) {
  return std::ranges::none_of(accesses.list,
                              [&](auto& a) { return a.writes && Uses(a.indices, tap); }) &&
         std::ranges::any_of(accesses.list, [&](const Access& a) {
           return !a.indices.empty() && Uses(a.indices.back(), position) &&
                  Uses(a.indices.back(), tap);
         });
}

// Moves the loop inwards past those with longer strides. The loops inside it are in order already.
Block Sink(const Stmt& stmt, const Facts& facts, const Layouts& layouts, const Options& options) {
  const For& loop = *As<For>(stmt);
  for (size_t position = 0; position < loop.body.size(); ++position) {
    const For* inner = As<For>(loop.body[position]);
    if (!inner || Uses({inner->begin, inner->end}, loop.var)) continue;
    const Accesses accesses = Accesses::Of(inner->body);
    const int own_cost = StrideCost(accesses, loop.var, layouts);
    // A loop that no subscript follows repeats the work, as a time loop does. It stays outside.
    const int inner_cost = StrideCost(accesses, inner->var, layouts);
    const bool window = own_cost <= inner_cost + 2 && SlidesAWindow(accesses, loop.var, inner->var);
    if (own_cost == 0 || (2 * own_cost > inner_cost && !window)) continue;
    const std::optional<Isolation> split = Isolate(stmt, position, 1, facts);
    const std::optional<Stmt> swapped = split ? Interchange(split->loop, facts) : std::nullopt;
    if (!swapped) continue;
    options.Note("reordered", stmt, loop.body[position]->location);
    const For& outer = *As<For>(*swapped);
    Block result = split->before;
    result.push_back(
        WithBody(*swapped, Sink(outer.body[0], facts.Inside(outer), layouts, options)));
    for (const Stmt& rest : split->after) Append(result, Sink(rest, facts, layouts, options));
    return result;
  }
  return {stmt};
}

}  // namespace

void OrderLoops(Function& function, const Options& options) {
  const Layouts layouts(function);
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function),
      [&](const Stmt& stmt, const Facts& facts) { return Sink(stmt, facts, layouts, options); });
}

}  // namespace docc
