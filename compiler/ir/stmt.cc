#include "compiler/ir/stmt.h"

#include <algorithm>

#include "compiler/ir/errors.h"

namespace docc {
namespace {

constexpr const char* kHost = "host";

Block AsLoops(const Contract& product, Location location) {
  for (const Expr& matrix : {product.c, product.a, product.b}) {
    if (!matrix->buffer || !matrix->buffer->rank)
      throw InvalidInput("an operand of a contraction is not an element of an array");
  }
  auto loop = [&](const Axis& axis, Block body, const Schedule& schedule = {}) {
    return Block{MakeStmt(axis.Around(std::move(body), schedule), location)};
  };
  auto store = [&](const Expr& value, std::optional<Op> reduce) {
    return MakeStmt(Store{product.c->buffer, product.c->args, value, reduce}, location);
  };
  Block body = loop(product.inner, {store(product.Term(), Op::kAdd)});
  if (product.clears) body.insert(body.begin(), store(Number(product.c->type, 0), std::nullopt));
  body.insert(body.end(), product.epilogue.begin(), product.epilogue.end());
  body = loop(product.by_columns ? product.row : product.column, body, product.epilogue_schedule);
  body = loop(product.by_columns ? product.column : product.row, body);
  return product.batch ? loop(*product.batch, body) : body;
}

}  // namespace

const CpuSchedule& For::cpu() const {
  static const CpuSchedule kDefault;
  return gpu() ? kDefault : std::get<CpuSchedule>(schedule);
}

std::vector<Axis> Contract::Axes() const {
  std::vector<Axis> axes{row, column, inner};
  if (batch) axes.insert(axes.begin(), *batch);
  return axes;
}

Expr Contract::Term() const {
  const Expr x = Cast(c->type, a), y = Cast(c->type, b);
  if (Same(alpha, Number(alpha->type, -1))) return Apply(Op::kNeg, {Mul(x, y)});
  if (scaled == kNeither) return Mul(alpha, Mul(x, y));
  return scaled == kA ? Mul(Mul(alpha, x), y) : Mul(x, Mul(alpha, y));
}

Call HostCall(int site, std::vector<Buffer> inputs, std::vector<Buffer> outputs) {
  return {.callee = kHost,
          .is_external = true,
          .values = {Index(site)},
          .reads = std::move(inputs),
          .results = std::move(outputs),
          .fails = true,
          .opaque = true};
}

std::optional<int> HostSite(const Stmt& stmt) {
  const Call* call = As<Call>(stmt);
  if (!call || !call->is_external || call->callee != kHost || call->values.empty()) return {};
  return AsInt(call->values[0]);
}

Stmt MakeStmt(StmtNode::Kind kind, Location location) {
  if (Contract* product = std::get_if<Contract>(&kind))
    product->loops = AsLoops(*product, location);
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
