#include "compiler/ir/stmt.h"

#include <algorithm>

namespace docc {

Stmt MakeStmt(StmtNode::Kind kind, Location location) {
  return std::make_shared<const StmtNode>(StmtNode{std::move(kind), location});
}

Expr Combined(const Store& store, const Expr& old, bool fuse_multiply_add) {
  if (!store.reduce) return store.value;
  if (fuse_multiply_add && store.reduce == Op::kAdd && IsFloat(old->type)) {
    const bool negated = store.value->op == Op::kNeg;
    const Expr& term = negated ? store.value->args[0] : store.value;
    if (term->op == Op::kMul) {
      const Expr& a = term->args[0];
      return Apply(Op::kFma, {negated ? Apply(Op::kNeg, {a}) : a, term->args[1], old});
    }
  }
  return Apply(*store.reduce, {old, Cast(old->type, store.value)});
}

Var MakeCounter(std::string name, const Expr& begin, const Expr& end) {
  const Wide first = begin->range.lo;
  return MakeVar(std::move(name), Type::kIndex,
                 Interval{first, std::max(first, end->range.hi - 1)});
}

}  // namespace docc
