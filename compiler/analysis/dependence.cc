#include "compiler/analysis/dependence.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/analysis/effects.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// Whether the accesses show all of the loop's dependences, which they do not with exits or slots. A
// scalar from outside may be written only by a reduction, as threads and lanes work on copies of
// it.
bool HasPlainBody(const For& loop) {
  const Effects effects = Effects::Of(loop.body);
  if (effects.exits || effects.opaque) return false;
  BufferSet written = effects.writes;
  Walk(loop.body, [&](const Stmt& stmt) {
    if (const Buffer own = DeclaredBuffer(stmt)) written.erase(own);
  });
  if (std::ranges::none_of(written, &BufferNode::IsScalar)) return true;
  for (const auto& [scalar, op] : Reductions(loop)) written.erase(scalar);
  return std::ranges::none_of(written, &BufferNode::IsScalar);
}

// Accesses that do the same to the same element under the same facts. One test answers for all of
// them, which matters in a long body that keeps updating a few elements.
using Alike = std::vector<const Access*>;

// In the order of their first members.
std::vector<Alike> GroupAlike(const std::vector<Access>& accesses) {
  std::vector<Alike> groups;
  std::unordered_map<size_t, size_t> latest_by_hash;
  for (const Access& access : accesses) {
    size_t hash = 2 * access.buffer->id + access.writes;
    for (const Expr& index : access.indices) hash = hash * 1000003 + index->hash;
    auto is_like = [&](const Access& other) {
      return other.buffer == access.buffer && other.writes == access.writes &&
             other.reduce == access.reduce && other.facts == access.facts &&
             Same(other.indices, access.indices);
    };
    const auto [latest, is_new] = latest_by_hash.try_emplace(hash);
    if (is_new || !is_like(*groups[latest->second][0])) {
      latest->second = groups.size();
      groups.emplace_back();
    }
    groups[latest->second].push_back(&access);
  }
  return groups;
}

}  // namespace

DependenceTest::DependenceTest(const Accesses& first, const Accesses& second, const Facts& facts)
    : first_(first), second_(second), facts_(facts) {
  for (const Var& var : second.vars) twins_[var] = Ref(MakeVar(var->name, var->type, var->range));
}

Expr DependenceTest::InSecond(const Var& var) const { return twins_.at(var); }

bool DependenceTest::MayConflict(const Access& a, const Access& b, const Expr& relation) const {
  if (!(a.writes || b.writes) || !MayAlias(a.buffer, b.buffer)) return false;
  if (first_.own_memory.contains(a.buffer) || second_.own_memory.contains(b.buffer)) return false;
  std::vector<Expr> conditions{relation};
  if (a.buffer == b.buffer && !a.buffer->overlaps_itself && !first_.views.contains(a.buffer)) {
    for (size_t d = 0; d < a.indices.size(); ++d) {
      if (a.indices[d]->reads_memory || b.indices[d]->reads_memory) continue;
      const Expr other = Substitute(b.indices[d], twins_);
      if (ConstantDifference(a.indices[d], other).value_or(0) != 0) return false;
      conditions.push_back(Eq(a.indices[d], other));
    }
  }
  // Most independent pairs are told apart by their subscripts alone.
  if (Refute({}, conditions)) return false;
  Facts facts = facts_;
  for (const Expr& fact : a.facts.List()) facts = facts.With(fact);
  for (const Expr& fact : b.facts.List()) facts = facts.With(Substitute(fact, twins_));
  return !Refute(facts, conditions);
}

bool DependenceTest::AnyConflict(const Expr& relation, const Excuse& excused) const {
  auto all_excused = [&](const Alike& first, const Alike& second) {
    return excused && std::ranges::all_of(first, [&](const Access* a) {
             return std::ranges::all_of(second, [&](const Access* b) { return excused(*a, *b); });
           });
  };
  const std::vector<Alike> seconds = GroupAlike(second_.list);
  for (const Alike& a : GroupAlike(first_.list)) {
    for (const Alike& b : seconds) {
      if ((a[0]->writes || b[0]->writes) && !all_excused(a, b) &&
          MayConflict(*a[0], *b[0], relation))
        return true;
    }
  }
  return false;
}

bool Commute(const Access& a, const Access& b) {
  return a.reduce && a.reduce == b.reduce && a.buffer == b.buffer;
}

std::map<Buffer, Op, ById> Reductions(const For& loop) {
  const Accesses accesses = Accesses::Of(loop.body);
  std::map<Buffer, Op, ById> reductions;
  for (const Access& a : accesses.list) {
    if (a.reduce && a.buffer->IsScalar() && !accesses.own_memory.contains(a.buffer)) {
      reductions.emplace(a.buffer, *a.reduce);
    }
  }
  for (const Access& a : accesses.list) {
    const auto found = reductions.find(a.buffer);
    if (found != reductions.end() && a.reduce != found->second) reductions.erase(found);
  }
  return reductions;
}

LoopDependences::LoopDependences(const Stmt& loop, const Facts& facts)
    : accesses(Accesses::Of({loop})),
      reductions(Reductions(*As<For>(loop))),
      test(accesses, accesses, facts) {}

bool IsParallel(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  if (!HasPlainBody(loop)) return false;
  const LoopDependences own(stmt, facts);
  const auto& [accesses, reductions, test] = own;
  return !test.AnyConflict(
      Lt(Ref(loop.var), test.InSecond(loop.var)),
      [&](const Access& a, const Access&) { return reductions.contains(a.buffer); });
}

std::optional<std::vector<Buffer>> TotalsForParallel(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  if (!HasPlainBody(loop)) return std::nullopt;
  const LoopDependences own(stmt, facts);
  const auto& [accesses, reductions, test] = own;
  const Expr earlier = Lt(Ref(loop.var), test.InSecond(loop.var));
  std::vector<Buffer> totals;
  const std::vector<Alike> groups = GroupAlike(accesses.list);
  for (const Alike& first : groups) {
    for (const Alike& second : groups) {
      const Access &a = *first[0], &b = *second[0];
      if (reductions.contains(a.buffer) || std::ranges::count(totals, a.buffer)) break;
      if (!test.MayConflict(a, b, earlier)) continue;
      const bool only_combined = std::ranges::all_of(accesses.list, [&](const Access& other) {
        return Commute(a, other) || !MayAlias(a.buffer, other.buffer);
      });
      if (!only_combined || a.buffer->overlaps_itself || accesses.views.contains(a.buffer)) {
        return std::nullopt;
      }
      totals.push_back(a.buffer);
    }
  }
  return totals;
}

std::optional<int> LeastSkew(const Stmt& stmt, int limit, const Facts& facts) {
  const For& outer = *As<For>(stmt);
  const For* inner = RectangularInner(outer);
  if (!inner || !HasPlainBody(outer)) return std::nullopt;
  const LoopDependences own(stmt, facts);
  const auto& [accesses, reductions, test] = own;
  const Expr rows = Sub(test.InSecond(outer.var), Ref(outer.var));
  const Expr columns = Sub(test.InSecond(inner->var), Ref(inner->var));
  for (int skew = 0; skew <= limit; ++skew) {
    const Expr behind = And(Lt(Index(0), rows), Le(Add(columns, Mul(Index(skew), rows)), Index(0)));
    auto is_reduction = [&](const Access& a, const Access&) {
      return reductions.contains(a.buffer);
    };
    if (!test.AnyConflict(behind, is_reduction)) return skew;
  }
  return std::nullopt;
}

bool RunsInLockstep(const Stmt& stmt, int width, const Facts& facts, const BufferSet& scattered) {
  const For& loop = *As<For>(stmt);
  if (!HasPlainBody(loop)) return false;
  const LoopDependences own(stmt, facts);
  const auto& [accesses, reductions, test] = own;
  const Expr earlier = Ref(loop.var), later = test.InSecond(loop.var);
  // Without inner loops, vector code does each access for all lanes before the next access. So a
  // dependence that goes forward in the text is preserved.
  const bool straight = !HasLoop(loop.body);
  return !test.AnyConflict(And(Lt(earlier, later), Lt(Sub(later, earlier), Index(width))),
                           [&](const Access& a, const Access& b) {
                             return reductions.contains(a.buffer) || (straight && &a < &b) ||
                                    (scattered.contains(a.buffer) && Commute(a, b));
                           });
}

bool InnerIsParallelThroughout(const Stmt& outer, const Facts& facts) {
  const For* inner = RectangularInner(*As<For>(outer));
  if (!inner || !HasPlainBody(*inner)) return false;
  const Accesses accesses = Accesses::Of({outer});
  const DependenceTest test(accesses, accesses, facts);
  return !test.AnyConflict(Lt(Ref(inner->var), test.InSecond(inner->var)));
}

const For* RectangularInner(const For& outer) {
  const For* inner = outer.body.size() == 1 ? As<For>(outer.body[0]) : nullptr;
  if (!inner) return nullptr;
  return Uses({inner->begin, inner->end}, outer.var) ? nullptr : inner;
}

}  // namespace docc
