#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/simplify/passes.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

constexpr int kMaxPeeledStatements = 40;

Block ReplaceStores(const Block& block, const Buffer& scalar, const Block& replacement) {
  return Rewrite(block, [&](const Stmt& stmt) {
    return As<Store>(stmt) && As<Store>(stmt)->buffer == scalar ? replacement : Block{stmt};
  });
}

// for i { A; s = x(i) }   =>   for i { A }; s = x(last), if the loop does not read s.
// That makes the loop parallel. If x needs values from the body, the last iteration is peeled off.
Block Extract(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  const Effects effects = Effects::Of(loop.body);
  if (effects.exits || effects.opaque) return {stmt};
  const BufferSet pinned = AddressTaken(loop.body);
  const Accesses accesses = Accesses::Of(loop.body);
  auto make = [&](StmtNode::Kind kind) { return MakeStmt(std::move(kind), stmt->location); };
  const Expr last = Sub(loop.end, Index(1));
  Block before, body = loop.body, after, unless_empty;
  bool peel = false;
  for (const Buffer& scalar : effects.writes) {
    if (!scalar->IsScalar() || effects.reads.contains(scalar) || pinned.contains(scalar) ||
        accesses.own_memory.contains(scalar)) {
      continue;
    }
    std::vector<Expr> values;
    Walk(loop.body, [&](const Stmt& s) {
      if (As<Store>(s) && As<Store>(s)->buffer == scalar) values.push_back(As<Store>(s)->value);
    });
    const Expr& value = values[0];
    const bool closed_form = !value->reads_memory && !Uses(value, accesses.vars) &&
                             std::ranges::all_of(values, [&](auto& v) { return Same(v, value); });
    const bool always = std::ranges::any_of(
        loop.body, [&](const Stmt& s) { return As<Store>(s) && As<Store>(s)->buffer == scalar; });
    if (always) {
      // The last iteration alone decides.
      body = ReplaceStores(body, scalar, {});
      peel |= !closed_form;
      if (closed_form) {
        unless_empty.push_back(make(Store{scalar, {}, Substitute(value, {{loop.var, last}})}));
      }
    } else if (closed_form && !Uses(value, loop.var)) {
      // All that matters is whether any iteration stored it.
      const Buffer hit = MakeBuffer("hit", Type::kBool, 0);
      Append(before, {make(Alloc{hit}), make(Store{hit, {}, Bool(false)})});
      body = ReplaceStores(body, scalar, {make(Store{hit, {}, Bool(true), Op::kOr})});
      after.push_back(make(If{Load(hit), {make(Store{scalar, {}, value})}}));
    }
  }
  if (body == loop.body) return {stmt};
  const Stmt main = make(For{loop.var, loop.begin, peel ? last : loop.end, body});
  if (!IsParallel(main, facts)) return {stmt};
  if (peel) {
    int size = 0;
    Walk(loop.body, [&](const Stmt&) { ++size; });
    const std::optional<Block> copy = Clone(loop.body, {{loop.var, last}});
    if (!copy || size > kMaxPeeledStatements) return {stmt};
    unless_empty = *copy;
  }
  before.push_back(main);
  Append(before, after);
  before.push_back(make(If{Lt(loop.begin, loop.end), unless_empty}));
  return before;
}

// for k { a[i] = c; B }   =>   for k { B }; a[i] = c, if nothing else in the loop touches `a`.
// The type of a list's item is such a store beside the sum that makes its value.
Block ExtractInvariantStores(const Stmt& stmt, const Facts&) {
  const For& loop = *As<For>(stmt);
  const Effects effects = Effects::Of(loop.body);
  if (effects.exits || effects.opaque || effects.checks) return {stmt};
  const Accesses accesses = Accesses::Of({stmt});
  Block body, after;
  for (const Stmt& each : loop.body) {
    const Store* store = As<Store>(each);
    auto is_invariant = [&](const Expr& e) { return !e->reads_memory && !Uses(e, accesses.vars); };
    auto touches = [&](const Access& access) { return MayAlias(access.buffer, store->buffer); };
    const bool moves = store && store->buffer->rank && !store->reduce && IsConst(store->value) &&
                       std::ranges::all_of(store->indices, is_invariant) &&
                       !accesses.own_memory.contains(store->buffer) &&
                       std::ranges::count_if(accesses.list, touches) == 1;
    (moves ? after : body).push_back(each);
  }
  if (after.empty() || TakesAddresses(loop.body)) return {stmt};
  return {WithBody(stmt, body), MakeStmt(If{Lt(loop.begin, loop.end), after}, stmt->location)};
}

// Whether the two are `if x < a { seen = true }; a min= x`, and all that the loop does with `a`
// and with `seen`.
bool RecordsAnExtremum(const Stmt& first, const Stmt& second, const Accesses& loop) {
  const If* branch = As<If>(first);
  const Store* update = As<Store>(second);
  if (!branch || !branch->else_body.empty() || !update || !update->buffer->IsScalar()) return false;
  const Expr &x = update->value, a = Load(update->buffer);
  const bool least = update->reduce == Op::kMin || (update->reduce == Op::kPickMin);
  const bool most = update->reduce == Op::kMax || (update->reduce == Op::kPickMax);
  const bool keeps_nan =
      IsFloat(a->type) && (update->reduce == Op::kMin || update->reduce == Op::kMax);
  auto accesses = [&](const Buffer& buffer) {
    return loop.own_memory.contains(buffer)
               ? 0
               : std::ranges::count(loop.list, buffer, &Access::buffer);
  };
  return (least || most) && !keeps_nan && Same(branch->condition, least ? Lt(x, a) : Lt(a, x)) &&
         accesses(update->buffer) == 2 &&
         std::ranges::all_of(branch->then_body, [&](const Stmt& s) {
           const Store* flag = As<Store>(s);
           return flag && !flag->reduce && flag->buffer->IsScalar() && IsConst(flag->value) &&
                  accesses(flag->buffer) == 1;
         });
}

// for i { if x < a { seen = true }; a min= x }
//   =>   before = a; for i { a min= x }; if a < before { seen = true }
Block ExtractRecords(const Block& block) {
  Block result;
  for (Stmt stmt : block) {
    Block after;
    if (As<For>(stmt) && !Effects::Of(stmt).exits && !Effects::Of(stmt).opaque) {
      const Accesses accesses = Accesses::Of({stmt});
      stmt = RewriteBlocks({stmt}, [&](Block body) {
        for (size_t k = 0; k + 1 < body.size(); ++k) {
          if (!RecordsAnExtremum(body[k], body[k + 1], accesses)) continue;
          const Expr now = Load(As<Store>(body[k + 1])->buffer);
          const If& branch = *As<If>(body[k]);
          const Var old = MakeVar("before", now->type);
          const Expr changed =
              Same(branch.condition->args[1], now) ? Lt(now, Ref(old)) : Lt(Ref(old), now);
          result.push_back(MakeStmt(Let{old, now}, stmt->location));
          after.push_back(MakeStmt(If{changed, branch.then_body}, stmt->location));
          body.erase(body.begin() + k);
        }
        return body;
      })[0];
    }
    result.push_back(MapBlocks(stmt, ExtractRecords));
    Append(result, after);
  }
  return result;
}

}  // namespace

void ExtractLastValues(Function& function, const Options&) {
  function.body = RewriteLoops(ExtractRecords(function.body), Facts::AtEntry(function), Extract);
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), ExtractInvariantStores);
}

}  // namespace docc
