#include "compiler/ir/walk.h"
#include "compiler/passes/passes.h"

namespace docc {
namespace {

// The x for which `value` is `op(element, x)`, or null. With `regroup`, the element may sit deeper
// in a chain such as `(element + a) + b`.
Expr OtherOperand(const Expr& value, const Expr& element, Op op, bool regroup) {
  const bool subtracts = op == Op::kAdd && value->op == Op::kSub;
  if (value->op != op && !subtracts) return nullptr;
  const Expr& left = value->args[0];
  const Expr right = subtracts ? Apply(Op::kNeg, {value->args[1]}) : value->args[1];
  const bool ordered = op == Op::kPickMin || op == Op::kPickMax;
  if (Same(left, element)) return right;
  if (!subtracts && !ordered && Same(right, element)) return left;
  // `(s + big) - big` rounds on purpose.
  if (!regroup || ordered ||
      (subtracts && IsFloat(value->type) && left->op == Op::kAdd &&
       Same(left->args[1], value->args[1]))) {
    return nullptr;
  }
  const Expr rest = OtherOperand(left, element, op, regroup);
  return rest ? Apply(op, {rest, right}) : nullptr;
}

Stmt RecognizeUpdate(const Stmt& stmt, const Var& counter) {
  const Store& store = *As<Store>(stmt);
  const Op op = store.value->op == Op::kSub ? Op::kAdd : store.value->op;
  if (store.reduce || !IsReduction(op)) return stmt;
  const Expr element = Load(store.buffer, store.indices);
  // Regrouping changes the rounding, which only a real reduction is allowed.
  const bool regroup = counter && !Uses(store.indices, counter);
  Expr operand = OtherOperand(store.value, element, op, false);
  if (!operand && regroup) {
    operand = OtherOperand(store.value, element, op, true);
    if (operand && Contains(operand, [&](const Expr& e) { return Same(e, element); })) return stmt;
  }
  if (!operand) return stmt;
  return MakeStmt(Store{store.buffer, store.indices, operand, op}, stmt->location);
}

// if x < a { a = x }
Stmt RecognizeExtremum(const Stmt& stmt) {
  const If& branch = *As<If>(stmt);
  const Expr& test = branch.condition;
  const Store* store = branch.then_body.size() == 1 ? As<Store>(branch.then_body[0]) : nullptr;
  if (!store || store->reduce || !branch.else_body.empty()) return stmt;
  if (test->op != Op::kLt && test->op != Op::kLe) return stmt;
  const Expr element = Load(store->buffer, store->indices);
  const bool less = Same(test->args, {store->value, element});
  if (!less && !Same(test->args, {element, store->value})) return stmt;
  const bool real = IsFloat(element->type);
  const Op op = less ? (real ? Op::kPickMin : Op::kMin) : (real ? Op::kPickMax : Op::kMax);
  return {MakeStmt(Store{store->buffer, store->indices, store->value, op}, stmt->location)};
}

// `counter` is that of the innermost loop around the block.
Block Visit(const Block& block, const Var& counter) {
  Block result;
  for (const Stmt& original : block) {
    const For* loop = As<For>(original);
    const Stmt stmt = MapBlocks(
        original, [&](const Block& body) { return Visit(body, loop ? loop->var : counter); });
    const Store* store = As<Store>(stmt);
    if (store && !store->reduce && Same(store->value, Load(store->buffer, store->indices)))
      continue;
    result.push_back(store          ? RecognizeUpdate(stmt, counter)
                     : As<If>(stmt) ? RecognizeExtremum(stmt)
                                    : stmt);
  }
  return result;
}

}  // namespace

void RecognizeReductions(Function& function, const Options&) {
  function.body = Visit(function.body, nullptr);
}

}  // namespace docc
