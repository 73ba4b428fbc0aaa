#include "compiler/transforms/storage.h"

#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// Inclusive bounds in each dimension.
using Box = std::vector<std::pair<Expr, Expr>>;

// The elements of `buffer` that the statement certainly overwrites, if it reads none.
std::optional<Box> Overwritten(const Stmt& stmt, const Buffer& buffer) {
  const Effects effects = Effects::Of(stmt);
  if (effects.reads.contains(buffer) || effects.exits) return std::nullopt;
  const auto nest = As<For>(stmt) ? PerfectNest(*As<For>(stmt)) : std::vector<const For*>{};
  if (!IsRectangular(nest)) return std::nullopt;
  const VarSet local = Accesses::Of({stmt}).vars;
  for (const Stmt& inner : nest.empty() ? Block{stmt} : nest.back()->body) {
    const Store* store = As<Store>(inner);
    if (!store || store->buffer != buffer) continue;
    Box box;
    for (const Expr& index : store->indices) box.emplace_back(index, index);
    for (const For* loop : nest) {
      auto moves = [&](const auto& side) { return Uses(side.first, loop->var); };
      const auto side = std::ranges::find_if(box, moves);
      if (std::ranges::count_if(box, moves) != 1) return std::nullopt;
      const Expr shift = Canonical(Sub(side->first, Ref(loop->var)));
      if (Uses(shift, local)) return std::nullopt;
      *side = {Add(loop->begin, shift), Add(Sub(loop->end, Index(1)), shift)};
    }
    for (const auto& [lo, hi] : box) {
      if (lo->reads_memory || Uses(lo, local)) return std::nullopt;
    }
    return box;
  }
  return std::nullopt;
}

bool ReadsOnly(const Block& block, const Alloc& alloc, const Box& box, const Facts& facts) {
  return std::ranges::all_of(Accesses::Of(block).list, [&](const Access& access) {
    if (access.buffer != alloc.buffer || (access.writes && !access.reduce)) return true;
    Facts known = facts;
    for (const Expr& fact : access.facts.List()) known = known.With(fact);
    for (size_t d = 0; d < box.size(); ++d) {
      const auto& [lo, hi] = box[d];
      const Expr& index = access.indices[d];
      if (!Prove(known, Le(lo, Index(0))) && !Prove(known, Le(lo, index))) return false;
      if (!Prove(known, Le(Sub(alloc.shape[d], Index(1)), hi)) && !Prove(known, Le(index, hi))) {
        return false;
      }
    }
    return true;
  });
}

Stmt WithOwnCopy(const Stmt& alloc, const Stmt& loop, std::vector<Expr> shape,
                 const Reindex& reindex) {
  const Buffer& old = As<Alloc>(alloc)->buffer;
  const Buffer own = MakeBuffer(old->name, old->type, std::ssize(shape));
  Block body{MakeStmt(Alloc{own, std::move(shape)}, alloc->location)};
  Append(body, Redirect(As<For>(loop)->body, old, own, reindex));
  return WithBody(loop, std::move(body));
}

}  // namespace

std::optional<Stmt> Shrink(const Stmt& alloc_stmt, const Stmt& loop_stmt) {
  const Alloc& alloc = *As<Alloc>(alloc_stmt);
  const For& loop = *As<For>(loop_stmt);
  Accesses accesses = Accesses::Of(loop.body);
  std::erase_if(accesses.list, [&](const Access& a) { return a.buffer != alloc.buffer; });
  for (int d = 0; d < alloc.buffer->rank && !accesses.list.empty(); ++d) {
    const Expr& index = accesses.list[0].indices[d];
    const Expr slope = Slope(index, loop.var);
    if (!slope || AsInt(slope).value_or(0) == 0 || index->reads_memory ||
        Uses(index, accesses.vars) || !std::ranges::all_of(accesses.list, [&](const Access& a) {
          return ConstantDifference(a.indices[d], index) == 0;
        })) {
      continue;
    }
    auto drop = [d](std::vector<Expr> list) {
      list.erase(list.begin() + d);
      return list;
    };
    return WithOwnCopy(alloc_stmt, loop_stmt, drop(alloc.shape), drop);
  }
  return std::nullopt;
}

std::optional<Stmt> Privatize(const Stmt& alloc_stmt, const Stmt& loop_stmt, const Facts& facts) {
  const Alloc& alloc = *As<Alloc>(alloc_stmt);
  const For& loop = *As<For>(loop_stmt);
  auto is_user = [&](const Stmt& stmt) { return Mentions(stmt, alloc.buffer); };
  const auto first = std::ranges::find_if(loop.body, is_user);
  if (first == loop.body.end()) return std::nullopt;
  const Block rest(first + 1, loop.body.end());
  const Facts inside = facts.Inside(loop);
  if (As<For>(*first) && std::ranges::none_of(rest, is_user)) {
    const std::optional<Stmt> deeper = Privatize(alloc_stmt, *first, inside);
    if (!deeper) return std::nullopt;
    Block body = loop.body;
    body[first - loop.body.begin()] = *deeper;
    return WithBody(loop_stmt, std::move(body));
  }
  const std::optional<Box> box = Overwritten(*first, alloc.buffer);
  if (!box || !ReadsOnly(rest, alloc, *box, inside)) return std::nullopt;
  return WithOwnCopy(alloc_stmt, loop_stmt, alloc.shape, std::identity());
}

std::optional<Block> KeepInScalar(const Stmt& loop, const Accesses& accesses, const Access& element,
                                  const Facts& facts) {
  const Buffer& array = element.buffer;
  const std::vector<Expr>& at = element.indices;
  if (accesses.own_memory.contains(array) || accesses.views.contains(array) ||
      std::ranges::any_of(at, [&](auto& e) { return e->reads_memory || Uses(e, accesses.vars); })) {
    return std::nullopt;
  }
  const Effects effects = Effects::Of(loop);
  if (effects.exits || effects.opaque) return std::nullopt;
  const DependenceTest test(accesses, accesses, facts);
  const Access always{array, at, true};
  for (const Access& other : accesses.list) {
    if (other.buffer == array && Same(other.indices, at)) continue;
    if (test.MayConflict(always, other, Bool(true))) return std::nullopt;
  }
  const Buffer scalar = MakeBuffer(array->name, array->type, 0);
  const Expr loaded = Load(array, at);
  const Block reading =
      RewriteExprs({loop}, [&](const Expr& e) { return Same(e, loaded) ? Load(scalar) : e; });
  const Location here = loop->location;
  // If the loop also reduces into other elements of the array, the scalar starts from the identity
  // and is reduced into the element at the end. Then the array is still only reduced into, so a
  // loop around this one can run in parallel.
  bool only_combined = true, among_others = false;
  for (const Access& other : accesses.list) {
    if (other.buffer != array) continue;
    only_combined &= Commute(element, other);
    among_others |= !Same(other.indices, at);
  }
  const std::optional<Op> op = only_combined && among_others ? element.reduce : std::nullopt;
  Block result{MakeStmt(Alloc{scalar}, here),
               MakeStmt(Store{scalar, {}, op ? Identity(*op, array->type) : loaded}, here)};
  Append(result, Rewrite(reading, [&](const Stmt& stmt) -> Block {
           const Store* store = As<Store>(stmt);
           if (!store || store->buffer != array || !Same(store->indices, at)) return {stmt};
           return {MakeStmt(Store{scalar, {}, store->value, store->reduce}, stmt->location)};
         }));
  result.push_back(MakeStmt(Store{array, at, Load(scalar), op}, here));
  return result;
}

}  // namespace docc
