#include "compiler/analysis/effects.h"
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
  if (!IsReduction(op)) return stmt;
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

// The reduction that `if test { a = x }` is, if the test is x < a or a < x.
std::optional<Op> Extremum(const Expr& test, const Store& store) {
  if (test->op != Op::kLt && test->op != Op::kLe) return std::nullopt;
  const Expr element = Load(store.buffer, store.indices);
  const bool real = IsFloat(element->type);
  if (Same(test->args, {store.value, element})) return real ? Op::kPickMin : Op::kMin;
  if (Same(test->args, {element, store.value})) return real ? Op::kPickMax : Op::kMax;
  return std::nullopt;
}

// if x < a { a = x; seen = true }   =>   if x < a { seen = true }; a min= x
Block RecognizeExtremum(const Stmt& stmt) {
  const If& branch = *As<If>(stmt);
  Block flags, update;
  for (const Stmt& inner : branch.then_body) {
    const Store* store = As<Store>(inner);
    if (!store || store->reduce || !branch.else_body.empty()) return {stmt};
    if (const auto op = update.empty() ? Extremum(branch.condition, *store) : std::nullopt) {
      update = {MakeStmt(Store{store->buffer, store->indices, store->value, op}, stmt->location)};
    } else if (store->buffer->IsScalar() && IsConst(store->value) &&
               !Reads(branch.condition, store->buffer)) {
      flags.push_back(inner);
    } else {
      return {stmt};
    }
  }
  if (update.empty()) return {stmt};
  if (flags.empty()) return update;
  return {MakeStmt(If{branch.condition, std::move(flags)}, stmt->location), update[0]};
}

Block RecognizeStore(const Stmt& stmt, const Var& counter) {
  const Store& store = *As<Store>(stmt);
  const Expr& value = store.value;
  const Expr element = Load(store.buffer, store.indices);
  if (store.reduce) return {stmt};
  if (Same(value, element)) return {};
  // s = select(c, x, s)   =>   if c { s = x }
  for (const int kept : {1, 2}) {
    if (value->op != Op::kSelect || !store.buffer->IsScalar() || !Same(value->args[kept], element))
      continue;
    const Block body = RecognizeStore(
        MakeStmt(Store{store.buffer, {}, value->args[3 - kept]}, stmt->location), counter);
    return {MakeStmt(If{kept == 2 ? value->args[0] : Not(value->args[0]), body}, stmt->location)};
  }
  return {RecognizeUpdate(stmt, counter)};
}

// `counter` is that of the innermost loop around the block, or null if nothing may be regrouped.
Block Visit(const Block& block, const Var& counter, bool regroup) {
  Block result;
  for (const Stmt& original : block) {
    const For* loop = As<For>(original);
    const Stmt stmt = MapBlocks(original, [&](const Block& body) {
      return Visit(body, loop && regroup ? loop->var : counter, regroup);
    });
    Append(result, As<Store>(stmt) ? RecognizeStore(stmt, counter)
                   : As<If>(stmt)  ? RecognizeExtremum(stmt)
                                   : Block{stmt});
  }
  return result;
}

}  // namespace

void RecognizeReductions(Function& function, const Options& options) {
  function.body = Visit(function.body, nullptr, options.target != Target::kNone);
}

}  // namespace docc
