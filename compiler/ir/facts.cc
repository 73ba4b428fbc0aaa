#include "compiler/ir/facts.h"

#include "compiler/ir/walk.h"

namespace docc {
namespace {

// How many conditions at each end of a long list are used.
constexpr int kOldest = 96;
constexpr size_t kNewest = 160;

}  // namespace

Facts Facts::With(const Expr& condition) const {
  if (condition->op == Op::kAnd) return With(condition->args[0]).With(condition->args[1]);
  if (IsTrue(condition) || condition->reads_memory) return *this;
  Facts result;
  const int length = head_ ? head_->length : 0;
  const Node* oldest = length < kOldest ? nullptr : length == kOldest ? head_.get() : head_->oldest;
  result.head_ = std::make_shared<const Node>(Node{condition, head_, length + 1, oldest});
  return result;
}

Facts Facts::Inside(const For& loop) const {
  return With(Le(loop.begin, Ref(loop.var))).With(Lt(Ref(loop.var), loop.end));
}

Facts Facts::After(const Stmt& stmt) const {
  if (const Check* check = As<Check>(stmt)) return With(check->condition);
  if (const Let* let = As<Let>(stmt); let && let->var->type == Type::kIndex) {
    return With(Eq(Ref(let->var), let->value));
  }
  if (const If* branch = As<If>(stmt)) {
    if (NeverEnds(branch->then_body)) return With(Not(branch->condition));
    if (NeverEnds(branch->else_body)) return With(branch->condition);
  }
  return *this;
}

Facts Facts::AtEntry(const Function& function) {
  Facts facts;
  for (const Expr& guard : function.guards) facts = facts.With(guard);
  return facts;
}

std::vector<Expr> Facts::List() const {
  std::vector<Expr> list;
  for (const Node* node = head_.get(); node;) {
    list.push_back(node->condition);
    node = list.size() == kNewest && node->oldest ? node->oldest : node->rest.get();
  }
  return list;
}

Stmt MapBlocks(const Stmt& stmt, const Facts& facts, const BlockRewriter& rewrite) {
  if (const If* branch = As<If>(stmt)) {
    Block then_body = rewrite(branch->then_body, facts.With(branch->condition));
    Block else_body = rewrite(branch->else_body, facts.With(Not(branch->condition)));
    return MakeStmt(If{branch->condition, std::move(then_body), std::move(else_body)},
                    stmt->location);
  }
  return MapBlocks(stmt, [&](const Block& body) {
    if (const Contract* product = As<Contract>(stmt))
      return rewrite(body, facts.Inside(product->row.Around()).Inside(product->column.Around()));
    return rewrite(body, As<For>(stmt) ? facts.Inside(*As<For>(stmt)) : facts);
  });
}

Block MapStmts(const Block& block, Facts facts, const StmtRewriter& rewrite) {
  Block result;
  for (const Stmt& stmt : block) {
    Append(result, rewrite(stmt, facts));
    facts = facts.After(stmt);
  }
  return result;
}

Block RewriteTopDown(const Block& block, const Facts& facts, const BlockRewriter& rewrite) {
  return MapStmts(rewrite(block, facts), facts, [&](const Stmt& stmt, const Facts& known) {
    return Block{MapBlocks(stmt, known, [&](const Block& body, const Facts& inside) {
      return RewriteTopDown(body, inside, rewrite);
    })};
  });
}

Block RewriteOuterLoops(const Block& block, const Facts& facts, const StmtRewriter& rewrite) {
  return MapStmts(block, facts, [&](const Stmt& stmt, const Facts& known) {
    if (Block result = As<For>(stmt) ? rewrite(stmt, known) : Block{stmt}; result != Block{stmt})
      return result;
    return Block{MapBlocks(stmt, known, [&](const Block& body, const Facts& inside) {
      return RewriteOuterLoops(body, inside, rewrite);
    })};
  });
}

Block RewriteLoops(const Block& block, const Facts& facts, const StmtRewriter& rewrite) {
  return MapStmts(block, facts, [&](const Stmt& stmt, const Facts& known) -> Block {
    const For* loop = As<For>(stmt);
    const Stmt updated = MapBlocks(stmt, known, [&](const Block& body, const Facts& inside) {
      return RewriteLoops(body, inside, rewrite);
    });
    return loop && !loop->cpu().IsOverTasks() ? rewrite(updated, known) : Block{updated};
  });
}

}  // namespace docc
