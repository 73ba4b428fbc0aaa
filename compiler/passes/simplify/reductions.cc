#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/analysis/regrouping.h"
#include "compiler/passes/simplify/passes.h"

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
       (Same(left->args[0], value->args[1]) || Same(left->args[1], value->args[1])))) {
    return nullptr;
  }
  const Expr rest = OtherOperand(left, element, op, regroup);
  return rest ? Apply(op, {rest, right}) : nullptr;
}

// The same store as a reducing one, if it is one.
std::optional<Store> AsUpdate(const Store& store, bool regroup) {
  if (store.reduce) return store;
  const Op op = store.value->op == Op::kSub ? Op::kAdd : store.value->op;
  const Expr element = Load(store.buffer, store.indices);
  const Expr operand =
      MayRegroup(op, element->type) ? OtherOperand(store.value, element, op, regroup) : nullptr;
  return operand ? std::optional(Store{store.buffer, store.indices, operand, op}) : std::nullopt;
}

// Whether the loop only reduces into the buffer, always with `op`, and never reads a partial
// result.
bool IsTotal(const For& loop, const Buffer& buffer, Op op) {
  return !Contains(loop.body, [&](const Stmt& stmt) {
    bool reads = false;
    auto look = [&](const Expr& e) { reads |= Reads(e, buffer); };
    const Store* store = As<Store>(stmt);
    if (!store || !MayAlias(store->buffer, buffer)) {
      ForEachExpr(stmt, look);
      return reads || (As<Call>(stmt) && Mentions(stmt, buffer));
    }
    const std::optional<Store> update = AsUpdate(*store, true);
    if (!update || update->reduce != op) return true;
    ForEachExpr(MakeStmt(*update, stmt->location), look);
    return reads;
  });
}

// The loops around a statement.
struct Surroundings {
  const For* loop;  // The innermost one, or null.
  // Whether float additions keep their order, unless they are the sum of an array operation.
  bool keeps_order;
  bool keeps_zero_signs;
  // The counters of the loops around, as far as the nearest that is `in_order`.
  std::vector<Var> counters;

  Surroundings Inside(const For& inner) const {
    Surroundings inside{&inner, keeps_order, keeps_zero_signs, counters};
    inner.cpu().in_order ? inside.counters.clear() : inside.counters.push_back(inner.var);
    return inside;
  }

  // Of two zeros, a maximum picks the first. An absolute value has only one zero.
  bool MayReorder(Op op, const Expr& value) const {
    return !keeps_zero_signs || (op != Op::kPickMin && op != Op::kPickMax) || value->op == Op::kAbs;
  }
};

Stmt RecognizeUpdate(const Stmt& stmt, const Surroundings& around) {
  const Store& store = *As<Store>(stmt);
  const For* loop = around.loop;
  const bool may_be_total = loop && !loop->cpu().in_order && !Uses(store.indices, loop->var);
  const bool sums_along_some_loop = std::ranges::any_of(
      around.counters, [&](const Var& counter) { return !Uses(store.indices, counter); });
  if (around.keeps_order && !sums_along_some_loop && IsFloat(store.value->type)) return stmt;
  std::optional<Store> update = AsUpdate(store, false);
  if (!update && may_be_total) {
    update = AsUpdate(store, true);
    // Regrouping changes the rounding, which only a real reduction is allowed.
    if (update && !IsTotal(*loop, store.buffer, *update->reduce)) return stmt;
  }
  return update && around.MayReorder(*update->reduce, update->value)
             ? MakeStmt(*update, stmt->location)
             : stmt;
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
Block RecognizeExtremum(const Stmt& stmt, const Surroundings& around) {
  const If& branch = *As<If>(stmt);
  Block flags, update;
  for (const Stmt& inner : branch.then_body) {
    const Store* store = As<Store>(inner);
    if (!store || store->reduce || !branch.else_body.empty()) return {stmt};
    if (const auto op = update.empty() ? Extremum(branch.condition, *store) : std::nullopt) {
      if (!around.MayReorder(*op, store->value)) return {stmt};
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

Block RecognizeStore(const Stmt& stmt, const Surroundings& around) {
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
        MakeStmt(Store{store.buffer, {}, value->args[3 - kept]}, stmt->location), around);
    return {MakeStmt(If{kept == 2 ? value->args[0] : Not(value->args[0]), body}, stmt->location)};
  }
  return {RecognizeUpdate(stmt, around)};
}

Block Visit(const Block& block, const Surroundings& around) {
  Block result;
  for (const Stmt& original : block) {
    const For* loop = As<For>(original);
    const Stmt stmt = MapBlocks(original, [&](const Block& body) {
      return Visit(body, loop ? around.Inside(*loop) : around);
    });
    Append(result, As<Store>(stmt) ? RecognizeStore(stmt, around)
                   : As<If>(stmt)  ? RecognizeExtremum(stmt, around)
                                   : Block{stmt});
  }
  return result;
}

}  // namespace

void RecognizeReductions(Function& function, const Options& options) {
  const bool keeps_order = !options.OptimizesUserLoops() && !options.einsum;
  function.body = Visit(function.body, {nullptr, keeps_order, options.keeps_zero_signs});
}

}  // namespace docc
