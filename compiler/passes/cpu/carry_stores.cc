#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/latency.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr int kMaxDistance = 3;

// Whether two elements lie in different rows, neither of which moves with the counter.
bool AreApart(const Expr& a, const Expr& b, const VarSet& local, const Var& counter) {
  if (a->buffer != b->buffer) return !MayAlias(a->buffer, b->buffer);
  for (size_t d = 0; d < a->args.size(); ++d) {
    const Expr& row = a->args[d];
    if (!row->reads_memory && !Uses(row, local) && !Uses(row, counter) &&
        ConstantDifference(row, b->args[d]).value_or(0) != 0) {
      return true;
    }
  }
  return false;
}

// The greatest d for which every iteration reads what the store wrote d iterations earlier. Zero
// unless the store writes another element in each iteration, and no later store can overwrite it.
int CarriedDistance(const For& loop, size_t position, const Accesses& accesses) {
  const Store& store = *As<Store>(loop.body[position]);
  const Expr element = Load(store.buffer, store.indices);
  const bool moves = std::ranges::any_of(store.indices, [&](const Expr& index) {
    const Expr slope = Slope(index, loop.var);
    return slope && AsInt(slope).value_or(0) != 0;
  });
  auto is_apart = [&](const Access& a) {
    return !a.writes || AreApart(element, Load(a.buffer, a.indices), accesses.vars, loop.var);
  };
  const Block later(loop.body.begin() + position + 1, loop.body.end());
  if (!moves || store.buffer->overlaps_itself || Uses(element, accesses.vars) ||
      accesses.own_memory.contains(store.buffer) || accesses.views.contains(store.buffer) ||
      std::ranges::any_of(store.indices,
                          [&](auto& e) { return e->reads_memory || !Slope(e, loop.var); }) ||
      !std::ranges::all_of(Accesses::Of(later).list, is_apart)) {
    return 0;
  }
  int distance = 0;
  for (const Access& access : accesses.list) {
    const Expr other = Load(access.buffer, access.indices);
    if (!is_apart(access) && !Same(other, element)) return 0;
    for (int d = distance + 1;
         d <= kMaxDistance && access.buffer == store.buffer && !access.conditional; ++d) {
      if (Same(other, StoredEarlier(store, loop.var, d))) distance = d;
    }
  }
  return distance;
}

// for j { a[j] = f(a[j - 1]) }   =>   t = a[first - 1]; for j { t = f(t); a[j] = t }
Block Carry(const Stmt& given, const Options& options) {
  if (HasLoop(As<For>(given)->body)) return {given};
  const Effects effects = Effects::Of(given);
  if (effects.checks || effects.exits || effects.opaque) return {given};
  const Stmt stmt = WithBody(given, RewriteExprs(As<For>(given)->body, Canonical));
  const For& loop = *As<For>(stmt);
  const Accesses accesses = Accesses::Of(loop.body);
  BlockWriter before(stmt->location), body(stmt->location), shifts(stmt->location);
  std::map<Expr, Expr, ByStructure> carried;
  for (size_t k = 0; k < loop.body.size(); ++k) {
    const Store* store = As<Store>(loop.body[k]);
    const int distance =
        store && effects.reads.contains(store->buffer) ? CarriedDistance(loop, k, accesses) : 0;
    if (!distance) {
      body.Add(Block{loop.body[k]});
      continue;
    }
    const Expr old = Load(store->buffer, store->indices);
    BlockWriter own(loop.body[k]->location);
    const Expr stored = own.Name("next", Combined(*store, old, options.FusesMultiplyAdd()));
    own.Add(Store{store->buffer, store->indices, stored});
    body.Add(own.block());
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
  // Carried scalars would prevent vectorization, so a loop that can be vectorized stays as it is.
  if (carried.empty() || (options.vectorize && RunsInLockstep(given, kMaxDistance + 1, {})))
    return {given};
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
