#include "compiler/ir/walk.h"

#include <algorithm>
#include <type_traits>

namespace docc {
namespace {

template <typename T, typename... Kinds>
constexpr bool kIs = (std::is_same_v<std::remove_const_t<T>, Kinds> || ...);

// Hands each expression field of a statement, const or not, to `f`.
template <typename Kind, typename F>
void ExprFields(Kind& kind, F&& f) {
  auto each = [&](auto& list) {
    for (auto& e : list) f(e);
  };
  auto fields = [&]<typename T>(T& s) {
    if constexpr (kIs<T, Let>) {
      f(s.value);
    } else if constexpr (kIs<T, Alloc>) {
      each(s.shape);
    } else if constexpr (kIs<T, View>) {
      f(s.offset);
      each(s.layout.shape);
      each(s.layout.strides);
    } else if constexpr (kIs<T, Bind>) {
      f(s.offset);
    } else if constexpr (kIs<T, Store>) {
      each(s.indices);
      f(s.value);
    } else if constexpr (kIs<T, For>) {
      f(s.begin);
      f(s.end);
    } else if constexpr (kIs<T, If>) {
      f(s.condition);
    } else if constexpr (kIs<T, Check>) {
      f(s.condition);
      each(s.details);
    } else if constexpr (kIs<T, Call>) {
      each(s.values);
    } else if constexpr (std::is_same_v<T, Contract>) {
      for (Axis* axis : {s.batch ? &*s.batch : nullptr, &s.row, &s.column, &s.inner}) {
        if (axis) f(axis->begin), f(axis->end);
      }
      for (Expr* e : {&s.c, &s.a, &s.b, &s.alpha}) f(*e);
    } else {
      // Readers find the expressions of a Contract in its loops.
      static_assert(kIs<T, Repeat, Scope, Exit, Contract>, "list this kind's expressions");
    }
  };
  std::visit(fields, kind);
}

template <typename Kind, typename F>
void BlockFields(Kind& kind, F&& f) {
  auto fields = [&]<typename T>(T& s) {
    if constexpr (kIs<T, For, Repeat, Scope>) {
      f(s.body);
    } else if constexpr (kIs<T, If>) {
      f(s.then_body);
      f(s.else_body);
    } else if constexpr (kIs<T, Contract>) {
      f(std::is_const_v<T> ? s.loops : s.epilogue);
    } else {
      static_assert(kIs<T, Let, Alloc, View, Bind, Store, Exit, Check, Call>,
                    "list this kind's blocks");
    }
  };
  std::visit(fields, kind);
}

ExprRewriter Replacing(const Substitution& values) {
  return [&values](const Expr& e) {
    const auto found = e->var ? values.find(e->var) : values.end();
    return found == values.end() ? e : found->second;
  };
}

}  // namespace

void Walk(const Expr& e, const std::function<void(const Expr&)>& visit) {
  visit(e);
  for (const Expr& arg : e->args) Walk(arg, visit);
}

bool Contains(const Expr& e, const std::function<bool(const Expr&)>& matches) {
  return matches(e) ||
         std::ranges::any_of(e->args, [&](const Expr& arg) { return Contains(arg, matches); });
}

bool Uses(const Expr& e, const Var& var) { return e->var == var || Uses(e->args, var); }

bool Uses(const Expr& e, const VarSet& vars) {
  return Contains(e, [&](const Expr& part) { return part->var && vars.contains(part->var); });
}

bool Uses(const std::vector<Expr>& list, const Var& var) {
  return std::ranges::any_of(list, [&](const Expr& e) { return Uses(e, var); });
}

Expr Rewrite(const Expr& e, const ExprRewriter& rewrite) {
  if (e->args.empty()) return rewrite(e);
  std::vector<Expr> args;
  args.reserve(e->args.size());
  for (const Expr& arg : e->args) args.push_back(Rewrite(arg, rewrite));
  return rewrite(WithArgs(e, std::move(args)));
}

Expr Substitute(const Expr& e, const Substitution& values) {
  return values.empty() ? e : Rewrite(e, Replacing(values));
}

void ForEachExpr(const Stmt& stmt, const std::function<void(const Expr&)>& visit) {
  ExprFields(stmt->kind, visit);
}

void ForEachNode(const Stmt& stmt, const std::function<void(const Expr&)>& visit) {
  ExprFields(stmt->kind, [&](const Expr& e) { Walk(e, visit); });
}

void ForEachBlock(const Stmt& stmt, const std::function<void(const Block&)>& visit) {
  BlockFields(stmt->kind, visit);
}

Stmt MapExprs(const Stmt& stmt, const ExprRewriter& rewrite) {
  StmtNode::Kind kind = stmt->kind;
  bool changed = false;
  ExprFields(kind, [&](Expr& e) {
    Expr updated = rewrite(e);
    changed |= updated != e;
    e = std::move(updated);
  });
  return changed ? MakeStmt(std::move(kind), stmt->location) : stmt;
}

Stmt MapBlocks(const Stmt& stmt, const std::function<Block(const Block&)>& rewrite) {
  bool has_blocks = false;
  BlockFields(stmt->kind, [&](const Block&) { has_blocks = true; });
  if (!has_blocks) return stmt;
  StmtNode::Kind kind = stmt->kind;
  bool changed = false;
  BlockFields(kind, [&](Block& block) {
    Block updated = rewrite(block);
    changed |= updated != block;
    block = std::move(updated);
  });
  return changed ? MakeStmt(std::move(kind), stmt->location) : stmt;
}

void Walk(const Block& block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    BlockFields(stmt->kind, [&](const Block& inner) { Walk(inner, visit); });
  }
}

bool Contains(const Block& block, const std::function<bool(const Stmt&)>& matches) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    bool found = matches(stmt);
    BlockFields(stmt->kind, [&](const Block& inner) { found = found || Contains(inner, matches); });
    return found;
  });
}

Block Rewrite(const Block& block, const std::function<Block(const Stmt&)>& rewrite) {
  Block result;
  for (const Stmt& stmt : block) {
    Append(result,
           rewrite(MapBlocks(stmt, [&](const Block& inner) { return Rewrite(inner, rewrite); })));
  }
  return result;
}

Block RewriteExprs(const Block& block, const ExprRewriter& rewrite) {
  return Rewrite(block, [&](const Stmt& stmt) {
    return Block{MapExprs(stmt, [&](const Expr& e) { return Rewrite(e, rewrite); })};
  });
}

Block Substitute(const Block& block, const Substitution& values) {
  return values.empty() ? block : RewriteExprs(block, Replacing(values));
}

Block RewriteBlocks(const Block& block, const std::function<Block(const Block&)>& rewrite) {
  Block result;
  for (const Stmt& stmt : block) {
    result.push_back(
        MapBlocks(stmt, [&](const Block& inner) { return RewriteBlocks(inner, rewrite); }));
  }
  return rewrite(result);
}

Var DeclaredVar(const Stmt& stmt) {
  const Let* let = As<Let>(stmt);
  return let ? let->var : nullptr;
}

Buffer DeclaredBuffer(const Stmt& stmt) {
  if (const Alloc* alloc = As<Alloc>(stmt)) return alloc->buffer;
  const View* view = As<View>(stmt);
  return view ? view->buffer : nullptr;
}

Stmt WithBody(const Stmt& loop, Block body) {
  const For& old = *As<For>(loop);
  return MakeStmt(For{old.var, old.begin, old.end, std::move(body), old.schedule}, loop->location);
}

Stmt WithSchedule(const Stmt& loop, const Schedule& schedule) {
  For copy = *As<For>(loop);
  copy.schedule = schedule;
  return MakeStmt(std::move(copy), loop->location);
}

Stmt WithBounds(const Stmt& loop, const Expr& begin, const Expr& end) {
  const For& old = *As<For>(loop);
  return MakeStmt(For{old.var, begin, end, old.body, old.schedule}, loop->location);
}

bool HasModestBounds(const For& loop) {
  constexpr Interval kModest{-(Wide{1} << 52), Wide{1} << 52};
  return kModest.Contains(loop.begin->range) && kModest.Contains(loop.end->range);
}

std::vector<const For*> PerfectNest(const For& loop) {
  std::vector<const For*> nest{&loop};
  while (nest.back()->body.size() == 1 && As<For>(nest.back()->body[0])) {
    nest.push_back(As<For>(nest.back()->body[0]));
  }
  return nest;
}

VarSet Counters(const std::vector<const For*>& nest) {
  VarSet counters;
  for (const For* loop : nest) counters.insert(loop->var);
  return counters;
}

bool IsRectangular(const std::vector<const For*>& nest) {
  const VarSet counters = Counters(nest);
  return std::ranges::none_of(nest, [&](const For* loop) {
    return Uses(loop->begin, counters) || Uses(loop->end, counters);
  });
}

bool HasLoop(const Block& block) {
  return Contains(block, [](const Stmt& stmt) { return As<For>(stmt) || As<Repeat>(stmt); });
}

bool IsScheduled(const Stmt& stmt) {
  return As<Contract>(stmt) || (As<For>(stmt) && As<For>(stmt)->schedule != Schedule{});
}

Block Unscheduled(const Block& block) {
  return Rewrite(block, [](const Stmt& stmt) -> Block {
    if (const Contract* product = As<Contract>(stmt)) return Unscheduled(product->loops);
    return {As<For>(stmt) ? WithSchedule(stmt, {}) : stmt};
  });
}

bool NeverEnds(const Block& block) {
  if (block.empty()) return false;
  const Stmt& last = block.back();
  if (const Check* check = As<Check>(last)) return IsFalse(check->condition);
  if (const If* branch = As<If>(last)) {
    return NeverEnds(branch->then_body) && NeverEnds(branch->else_body);
  }
  return As<Exit>(last) || As<Repeat>(last);
}

void Append(Block& block, const Block& more) {
  block.insert(block.end(), more.begin(), more.end());
}

}  // namespace docc
