#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/latency.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/passes.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr int kMaxDistance = 3;

// How many iterations back the loop is sure to read what the store wrote. Zero unless the store has
// an element of its own in each iteration, and the last word on it.
int CarriedDistance(const For& loop, size_t position, const Accesses& accesses) {
  const Store& store = *As<Store>(loop.body[position]);
  const Expr element = Load(store.buffer, store.indices);
  const bool moves = std::ranges::any_of(store.indices, [&](const Expr& index) {
    const Expr slope = Slope(index, loop.var);
    return slope && AsInt(slope).value_or(0) != 0;
  });
  const Block later(loop.body.begin() + position + 1, loop.body.end());
  if (!moves || store.buffer->overlaps_itself || Uses(element, accesses.vars) ||
      accesses.own_memory.contains(store.buffer) || accesses.views.contains(store.buffer) ||
      std::ranges::any_of(store.indices,
                          [&](auto& e) { return e->reads_memory || !Slope(e, loop.var); }) ||
      Effects::Of(later).MayWrite(store.buffer)) {
    return 0;
  }
  int distance = 0;
  for (const Access& access : accesses.list) {
    const Expr other = Load(access.buffer, access.indices);
    if (access.writes && MayAlias(access.buffer, store.buffer) && !Same(other, element)) return 0;
    for (int d = distance + 1;
         d <= kMaxDistance && access.buffer == store.buffer && !access.conditional; ++d) {
      if (Same(other, StoredEarlier(store, loop.var, d))) distance = d;
    }
  }
  return distance;
}

// for j { a[j] = f(a[j - 1]) }   =>   t = a[first - 1]; for j { t = f(t); a[j] = t }
Block Carry(const Stmt& stmt, const Options& options) {
  const For& loop = *As<For>(stmt);
  const Effects effects = Effects::Of(stmt);
  if (HasLoop(loop.body) || effects.checks || effects.exits || effects.opaque) return {stmt};
  const Accesses accesses = Accesses::Of(loop.body);
  BlockWriter before(stmt->location), body(stmt->location), shifts(stmt->location);
  std::map<Expr, Expr, ByStructure> carried;
  for (size_t k = 0; k < loop.body.size(); ++k) {
    const Store* store = As<Store>(loop.body[k]);
    const int distance = store ? CarriedDistance(loop, k, accesses) : 0;
    if (!distance) {
      body.Add(Block{loop.body[k]});
      continue;
    }
    const Expr old = Load(store->buffer, store->indices);
    const Expr stored = body.Name("next", Combined(*store, old, options.FusesMultiplyAdd()));
    body.Add(Store{store->buffer, store->indices, stored});
    std::vector<Buffer> cells;
    for (int d = 1; d <= distance; ++d) {
      const Buffer cell = cells.emplace_back(MakeBuffer(store->buffer->name, old->type, 0));
      const Expr earlier = StoredEarlier(*store, loop.var, d);
      carried[earlier] = Load(cell);
      before.Add(Alloc{cell});
      before.Add(Store{cell, {}, Substitute(earlier, {{loop.var, loop.begin}})});
    }
    for (int d = distance; d-- > 0;)
      shifts.Add(Store{cells[d], {}, d ? Load(cells[d - 1]) : stored});
  }
  if (carried.empty()) return {stmt};
  Block updated = RewriteExprs(
      body.block(), [&](const Expr& e) { return carried.contains(e) ? carried.at(e) : e; });
  Append(updated, shifts.block());
  before.Add(Block{WithBody(stmt, std::move(updated))});
  return {MakeStmt(If{Lt(loop.begin, loop.end), before.block()}, stmt->location)};
}

}  // namespace

void CarryStores(Function& function, const Options& options) {
  function.body = RewriteLoops(
      function.body, {}, [&](const Stmt& stmt, const Facts&) { return Carry(stmt, options); });
}

}  // namespace docc
