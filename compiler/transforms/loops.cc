#include "compiler/transforms/loops.h"

#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/writer.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// Whether the iterations of two loops may be interleaved: no iteration of the second loop may
// depend on a later iteration of the first.
bool MayInterleave(const Stmt& first, const Stmt& second, const Facts& facts) {
  const Effects a = Effects::Of(first), b = Effects::Of(second);
  // With checks on both sides, another failure might come first.
  if (a.exits || b.exits || a.opaque || b.opaque || (a.checks && b.checks)) return false;
  const For &x = *As<For>(first), &y = *As<For>(second);
  const Accesses in_first = Accesses::Of({first}), in_second = Accesses::Of({second});
  const DependenceTest test(in_first, in_second, facts);
  return !test.AnyConflict(Lt(Sub(test.InSecond(y.var), y.begin), Sub(Ref(x.var), x.begin)),
                           Commute);
}

// Turns the Lets before `position` that are used from there on into scalars.
std::optional<Block> SpillLets(const Block& body, size_t& position) {
  Block head, tail(body.begin() + position, body.end());
  const VarSet used = Effects::Of(tail).vars;
  for (size_t k = 0; k < position; ++k) {
    head.push_back(body[k]);
    const Var var = DeclaredVar(body[k]);
    if (!var || !used.contains(var)) continue;
    if (IsInteger(var->type)) return std::nullopt;  // It may be a bound, which reads no memory.
    const Buffer cell = MakeBuffer(var->name, var->type, 0);
    head.push_back(MakeStmt(Alloc{cell}, body[k]->location));
    head.push_back(MakeStmt(Store{cell, {}, Ref(var)}, body[k]->location));
    tail = Substitute(tail, {{var, Load(cell)}});
  }
  position = head.size();
  Append(head, tail);
  return head;
}

std::optional<Stmt> LoopLike(const Stmt& model, const Block& body) {
  const For& loop = *As<For>(model);
  const Var var = MakeVar(loop.var->name, Type::kIndex, loop.var->range);
  std::optional<Block> copy = Clone(body, {{loop.var, Ref(var)}});
  if (!copy) return std::nullopt;
  const CpuSchedule schedule{.in_order = loop.cpu().in_order};
  return MakeStmt(For{var, loop.begin, loop.end, std::move(*copy), schedule}, model->location);
}

// Whether two copies of a statement have the same bounds, condition or value, and so can be merged.
bool HaveOneHead(const Stmt& a, const Stmt& b) {
  if (const For* loop = As<For>(a)) {
    return Same({loop->begin, loop->end}, {As<For>(b)->begin, As<For>(b)->end});
  }
  if (const If* branch = As<If>(a)) return Same(branch->condition, As<If>(b)->condition);
  return As<Let>(a) && Same(As<Let>(a)->value, As<Let>(b)->value);
}

// Interleaves independent copies of a block, statement by statement.
Block Jam(std::vector<Block> copies) {
  Block result;
  Substitution merged;
  for (size_t k = 0; k < copies[0].size(); ++k) {
    Block row;
    // The stores of a complex number's two parts stay adjacent, so that one vector store can do
    // both.
    const Store* store = As<Store>(copies[0][k]);
    const Store* next = k + 1 < copies[0].size() ? As<Store>(copies[0][k + 1]) : nullptr;
    if (store && next && store->buffer == next->buffer) {
      for (const Block& copy : copies) Append(result, Substitute({copy[k], copy[k + 1]}, merged));
      ++k;
      continue;
    }
    for (const Block& copy : copies) Append(row, Substitute({copy[k]}, merged));
    if (!std::ranges::all_of(row, [&](const Stmt& s) { return HaveOneHead(row[0], s); })) {
      Append(result, row);
      continue;
    }
    std::vector<Block> bodies, others;
    for (const Stmt& stmt : row) {
      if (const For* loop = As<For>(stmt)) {
        bodies.push_back(Substitute(loop->body, {{loop->var, Ref(As<For>(row[0])->var)}}));
      } else if (const If* branch = As<If>(stmt)) {
        bodies.push_back(branch->then_body);
        others.push_back(branch->else_body);
      } else if (stmt != row[0]) {
        merged[DeclaredVar(stmt)] = Ref(DeclaredVar(row[0]));
      }
    }
    if (const If* branch = As<If>(row[0])) {
      result.push_back(MakeStmt(If{branch->condition, Jam(bodies), Jam(others)}, row[0]->location));
    } else {
      result.push_back(As<For>(row[0]) ? WithBody(row[0], Jam(bodies)) : row[0]);
    }
  }
  return result;
}

}  // namespace

std::optional<Stmt> Fuse(const Stmt& first, const Stmt& second, const Facts& facts) {
  const For &a = *As<For>(first), &b = *As<For>(second);
  if (!ProveEqual(facts, Canonical(Length(a)), Canonical(Length(b))) ||
      !MayInterleave(first, second, facts)) {
    return std::nullopt;
  }
  Block body = a.body;
  const Expr counter = Canonical(Add(Ref(a.var), Sub(b.begin, a.begin)));
  const Block moved = Substitute(b.body, {{b.var, counter}});
  Append(body, counter->var ? moved : RewriteExprs(moved, Canonical));
  return WithBody(first, std::move(body));
}

std::optional<Stmt> Interchange(const Stmt& stmt, const Facts& facts) {
  const For& outer = *As<For>(stmt);
  const For* inner = RectangularInner(outer);
  if (!inner || outer.cpu().in_order || inner->cpu().in_order) return std::nullopt;
  const Effects effects = Effects::Of(inner->body);
  if (effects.exits || effects.opaque || effects.checks > 1) return std::nullopt;
  const Accesses accesses = Accesses::Of({stmt});
  const DependenceTest test(accesses, accesses, facts);
  const Expr reversed = And(Lt(Ref(outer.var), test.InSecond(outer.var)),
                            Lt(test.InSecond(inner->var), Ref(inner->var)));
  if (test.AnyConflict(reversed, Commute)) return std::nullopt;
  return WithBody(outer.body[0], {WithBody(stmt, inner->body)});
}

std::optional<Stmt> Reverse(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  const Effects effects = Effects::Of(loop.body);
  if (effects.exits || effects.opaque || effects.checks || loop.schedule != Schedule{} ||
      !HasModestBounds(loop)) {
    return std::nullopt;
  }
  const Accesses accesses = Accesses::Of({stmt});
  const DependenceTest test(accesses, accesses, facts);
  // Of equal extremes, such as 0.0 and -0.0, the order decides which one is kept.
  auto both_add = [](const Access& a, const Access& b) {
    return Commute(a, b) && (a.reduce == Op::kAdd || a.reduce == Op::kSum);
  };
  if (test.AnyConflict(Lt(Ref(loop.var), test.InSecond(loop.var)), both_add)) return std::nullopt;
  const Var var = MakeCounter(loop.var->name, Index(0), Canonical(Length(loop)));
  const Block body = Substitute(loop.body, {{loop.var, Sub(loop.end, Add(Ref(var), Index(1)))}});
  return MakeStmt(For{var, Index(0), Canonical(Length(loop)), RewriteExprs(body, Canonical)},
                  stmt->location);
}

Stmt WithUpdatesLast(const Stmt& stmt, const BufferSet& arrays) {
  Block body, waiting;
  for (const Stmt& inner : As<For>(stmt)->body) {
    if (As<Store>(inner) && arrays.contains(As<Store>(inner)->buffer)) {
      waiting.push_back(inner);
      continue;
    }
    const Effects effects = Effects::Of(inner);
    if (effects.exits || effects.ConflictsWith(Effects::Of(waiting))) {
      Append(body, waiting);
      waiting.clear();
    }
    body.push_back(inner);
  }
  Append(body, waiting);
  return WithBody(stmt, std::move(body));
}

std::optional<Isolation> Isolate(const Stmt& stmt, size_t position, int max_rank,
                                 const Facts& facts) {
  const For& loop = *As<For>(stmt);
  if (loop.body.size() == 1) return Isolation{{}, stmt, {}};
  std::optional<Block> body = SpillLets(loop.body, position);
  if (!body) return std::nullopt;
  std::vector<Block> parts{{body->begin(), body->begin() + position},
                           {(*body)[position]},
                           {body->begin() + position + 1, body->end()}};
  Isolation result;
  const BufferSet shared = Effects::Of(Block(body->begin() + position, body->end())).mentions;
  const VarSet local = Accesses::Of({stmt}).vars;
  for (size_t k = 0; k < position; ++k) {
    const Alloc* alloc = As<Alloc>((*body)[k]);
    if (!alloc || !shared.contains(alloc->buffer)) continue;
    const Buffer& old = alloc->buffer;
    const bool summed = AccurateSums(*body).contains(old);
    const bool varies = std::ranges::any_of(alloc->shape, [&](auto& e) { return Uses(e, local); });
    if (summed || varies || old->is_slot || old->rank >= max_rank) return std::nullopt;
    const Buffer grown = MakeBuffer(old->name, old->type, old->rank + 1);
    std::vector<Expr> shape = alloc->shape;
    shape.insert(shape.begin(), Max(Canonical(Length(loop)), Index(0)));
    result.before.push_back(MakeStmt(Alloc{grown, std::move(shape)}, stmt->location));
    std::erase_if(parts[0], [&](const Stmt& s) { return DeclaredBuffer(s) == old; });
    for (Block& part : parts) {
      part = Redirect(part, old, grown, [&](std::vector<Expr> indices) {
        indices.insert(indices.begin(), Sub(Ref(loop.var), loop.begin));
        return indices;
      });
    }
  }
  Block loops;
  for (const Block& part : parts) {
    const std::optional<Stmt> next = LoopLike(stmt, part);
    if (!next) return std::nullopt;
    for (const Stmt& earlier : loops) {
      if (!MayInterleave(earlier, *next, facts)) return std::nullopt;
    }
    loops.push_back(*next);
  }
  if (!parts[0].empty()) result.before.push_back(loops[0]);
  result.loop = loops[1];
  if (!parts[2].empty()) result.after.push_back(loops[2]);
  return result;
}

Stmt StripMine(const Stmt& stmt, const Expr& size) {
  const For& loop = *As<For>(stmt);
  BlockWriter out(stmt->location);
  out.Loop("block", Index(0), CeilDiv(Canonical(Length(loop)), size), {},
           [&](auto& inside, const Expr& block) {
             const Expr first = Add(loop.begin, Mul(size, block));
             inside.Add(Block{WithBounds(stmt, first, Min(Add(first, size), loop.end))});
           });
  return out.block()[0];
}

std::optional<Stmt> UnrollAndJam(const Stmt& stmt, int count) {
  const Stmt groups = StripMine(WithSchedule(stmt, {}), Index(count));
  const Stmt& group = As<For>(groups)->body[0];
  const For& rows = *As<For>(group);
  std::vector<Block> copies;
  for (int k = 0; k < count; ++k) {
    const auto copy = Clone(rows.body, {{rows.var, Add(rows.begin, Index(k))}});
    if (!copy) return std::nullopt;
    copies.push_back(*copy);
  }
  const Expr full = Le(Add(rows.begin, Index(count)), As<For>(stmt)->end);
  const Stmt choice = MakeStmt(If{full, Jam(std::move(copies)), {group}}, stmt->location);
  CpuSchedule schedule = As<For>(stmt)->cpu();
  schedule.jam = 1;
  return WithSchedule(WithBody(groups, {choice}), schedule);
}

std::optional<Block> Unroll(const Stmt& stmt) {
  const For& loop = *As<For>(stmt);
  const std::optional<int64_t> length = ConstantDifference(loop.end, loop.begin);
  if (!length || loop.cpu().in_order) return std::nullopt;
  if (*length == 1) return Substitute(loop.body, {{loop.var, loop.begin}});
  Block result;
  for (int64_t k = 0; k < *length; ++k) {
    const auto copy = Clone(loop.body, {{loop.var, Canonical(Add(loop.begin, Index(k)))}});
    if (!copy) return std::nullopt;
    Append(result, *copy);
  }
  return result;
}

Stmt WithLetsInside(const Stmt& stmt) {
  const Block& body = As<For>(stmt)->body;
  const For* inner = body.size() > 1 ? As<For>(body.back()) : nullptr;
  if (!inner) return stmt;
  const Effects effects = Effects::Of(body.back());
  Block moved(body.begin(), body.end() - 1);
  const bool can_move = std::ranges::all_of(moved, [&](const Stmt& s) {
    const Let* let = As<Let>(s);
    return let && !effects.Disturbs(let->value) && !Uses({inner->begin, inner->end}, let->var);
  });
  if (!can_move) return stmt;
  Append(moved, inner->body);
  return WithBody(stmt, {WithLetsInside(WithBody(body.back(), moved))});
}

std::optional<Stmt> WithLetsSubstituted(const Stmt& stmt) {
  const Block& body = As<For>(stmt)->body;
  if (body.empty() || !As<For>(body.back())) return std::nullopt;
  Substitution lets;
  for (size_t k = 0; k + 1 < body.size(); ++k) {
    const Let* let = As<Let>(body[k]);
    if (!let || !IsFloat(let->var->type) || Effects::Of(body.back()).Disturbs(let->value))
      return std::nullopt;
    lets[let->var] = Substitute(let->value, lets);
  }
  return WithBody(stmt, Substitute({body.back()}, lets));
}

std::optional<Stmt> Coalesce(const Stmt& outer, const Layouts& layouts, const Facts& facts) {
  const std::vector<const For*> nest = PerfectNest(*As<For>(outer));
  const int depth = std::ssize(nest);
  const Block& body = nest.back()->body;
  if (depth < 2 || HasLoop(body) || !IsRectangular(nest)) return std::nullopt;
  const VarSet counters = Counters(nest);
  auto moves = [&](const std::vector<Expr>& indices) {
    return std::ranges::any_of(indices, [&](const Expr& e) { return Uses(e, counters); });
  };
  BufferSet arrays;
  for (const Access& access : Accesses::Of(body).list) {
    if (!moves(access.indices)) continue;
    const int first = access.buffer->rank - depth;
    const Layout& layout = layouts.Of(access.buffer);
    if (first < 0 || !layout.strides.empty()) return std::nullopt;
    for (int d = 0; d < depth; ++d) {
      if (access.indices[first + d]->var != nest[d]->var ||
          (d > 0 && (AsInt(nest[d]->begin) != 0 ||
                     !ProveEqual(facts, layout.shape[first + d], nest[d]->end)))) {
        return std::nullopt;
      }
    }
    arrays.insert(access.buffer);
  }
  if (arrays.empty()) return std::nullopt;
  Stmt level = outer;
  Facts known = facts;
  Expr length = Index(1);
  for (const For* loop : nest) {
    if (loop->cpu().in_order || !IsParallel(level, known)) return std::nullopt;
    if (loop != nest[0]) length = Mul(length, loop->end);
    known = known.Inside(*loop);
    level = loop->body[0];
  }
  // The bounds of a loop that does not run may be anything, and their products overflow.
  const For& rows = *nest[0];
  const bool whole = AsInt(rows.begin) == 0;
  const Expr runs = Lt(rows.begin, rows.end);
  auto scaled = [&](const Expr& row) {
    return Mul(whole ? row : Select(runs, row, Index(0)), length);
  };
  const Expr begin = scaled(rows.begin), end = scaled(rows.end);
  const Var var = MakeCounter(nest.back()->var->name, begin, end);
  Block flat = body;
  for (const Buffer& array : arrays) {
    flat = Redirect(flat, array, array, [&](std::vector<Expr> indices) {
      if (!moves(indices)) return indices;
      std::fill(indices.end() - depth, indices.end(), Index(0));
      indices.back() = Ref(var);
      return indices;
    });
  }
  const VarSet used = Effects::Of(flat).vars;
  if (std::ranges::any_of(counters, [&](auto& v) { return used.contains(v); })) return std::nullopt;
  return MakeStmt(For{var, begin, end, std::move(flat)}, outer->location);
}

}  // namespace docc
