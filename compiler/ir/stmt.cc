#include "compiler/ir/stmt.h"

#include <algorithm>

namespace docc {

Stmt MakeStmt(StmtNode::Kind kind, Location location) {
  return std::make_shared<const StmtNode>(StmtNode{std::move(kind), location});
}

Var MakeCounter(std::string name, const Expr& begin, const Expr& end) {
  const Wide first = begin->range.lo;
  return MakeVar(std::move(name), Type::kIndex,
                 Interval{first, std::max(first, end->range.hi - 1)});
}

}  // namespace docc
