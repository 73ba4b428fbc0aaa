#include "compiler/analysis/products.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/ir/walk.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

// Splits a product into factors, with -1 for a negation. A loop-invariant factor is not split.
void CollectSignedFactors(const Expr& e, const VarSet& counters, std::vector<Expr>& factors) {
  if (!Uses(e, counters)) return factors.push_back(e);
  if (e->op == Op::kNeg) factors.push_back(Number(e->type, -1));
  if (e->op != Op::kMul && e->op != Op::kNeg) return factors.push_back(e);
  for (const Expr& arg : e->args) CollectSignedFactors(arg, counters, factors);
}

bool IsModestConstant(const Expr& e) {
  return IsConst(e) && IsFloat(e->type) && std::abs(e->real) >= 0x1p-8 &&
         std::abs(e->real) <= 0x1p8;
}

// The load of a factor that is a widened bf16, or else the factor.
Expr Narrow(const Expr& e) {
  const bool widens =
      e->op == Op::kCast && e->type == Type::kF32 && e->args[0]->type == Type::kBF16;
  return widens ? e->args[0] : e;
}

// Whether some subscript changes with `var` and not with `other`, so that different values of `var`
// always name different elements.
bool Separates(const Expr& load, const Var& var, const Var& other) {
  return std::ranges::any_of(load->args, [&](const Expr& index) {
    return AsInt(Slope(index, var)).value_or(0) != 0 && !Uses(index, other);
  });
}

}  // namespace

bool IsStrided(const Expr& load, const VarSet& counters) {
  return load->buffer && std::ranges::all_of(load->args, [&](const Expr& index) {
           return !index->reads_memory && std::ranges::all_of(counters, [&](const Var& var) {
             const Expr slope = Slope(index, var);
             return slope && !Uses(slope, counters);
           });
         });
}

std::optional<Factors> Factors::Of(const Expr& term, const VarSet& counters) {
  Expr alpha = Number(term->type, 1);
  std::vector<Expr> factors, matrices;
  CollectSignedFactors(term, counters, factors);
  Expr scale;
  for (const Expr& factor : factors) {
    if (!Uses(factor, counters)) {
      // The scales of two operands may overflow together, though neither does with its operand.
      if (!IsModestConstant(factor) && std::exchange(scale, factor)) return std::nullopt;
      alpha = Mul(alpha, factor);
    } else if (IsStrided(Narrow(factor), counters)) {
      matrices.push_back(factor);
    } else {
      return std::nullopt;
    }
  }
  if (matrices.size() != 2 || Narrow(matrices[0])->type != Narrow(matrices[1])->type)
    return std::nullopt;
  Factors result{alpha, matrices[0], matrices[1]};
  Walk(term, [&](const Expr& part) {
    auto has = [&](const Expr& factor) {
      return Contains(part, [&](const Expr& e) { return e == factor; });
    };
    if (part->op == Op::kMul && scale && has(scale) && has(result.a) != has(result.b))
      result.scaled = has(result.a) ? result.a : result.b;
  });
  return result;
}

std::optional<Contract> AsContract(const For& loop) {
  std::vector<const For*> nest = PerfectNest(loop);
  Contract product;
  const Store* clearing = nullptr;
  if (const Block& around = nest.back()->body; nest.size() == 2 && !around.empty()) {
    clearing = As<Store>(around[0]);
    const auto sum = around.begin() + (clearing != nullptr);
    if (sum == around.end() || !As<For>(*sum)) return std::nullopt;
    nest.push_back(As<For>(*sum));
    product.epilogue.assign(sum + 1, around.end());
  }
  if (!IsRectangular(nest)) return std::nullopt;
  const VarSet counters = Counters(nest);
  const Block& body = nest.back()->body;
  const Store* store = nest.size() == 3 && body.size() == 1 ? As<Store>(body[0]) : nullptr;
  if (!store || store->reduce != Op::kAdd || store->buffer->type < Type::kF32) return std::nullopt;
  const bool overlaps = Contains(
      store->value, [&](const Expr& e) { return e->buffer && MayAlias(e->buffer, store->buffer); });
  if (overlaps || store->buffer->overlaps_itself) return std::nullopt;

  const std::optional<Factors> factors = Factors::Of(store->value, counters);
  product.c = Load(store->buffer, store->indices);
  if (!factors || !IsStrided(product.c, counters)) return std::nullopt;
  product.alpha = factors->alpha;
  product.a = Narrow(factors->a);
  product.b = Narrow(factors->b);
  product.scaled = factors->Scaled();
  product.clears = clearing != nullptr;
  if (clearing && (clearing->reduce || !Same(clearing->value, Number(store->buffer->type, 0)) ||
                   !Same(Load(clearing->buffer, clearing->indices), product.c))) {
    return std::nullopt;
  }
  for (const For* each : nest) {
    const bool a = Uses(product.a, each->var), b = Uses(product.b, each->var),
               c = Uses(product.c, each->var);
    if (a + b + c != 2) return std::nullopt;
    (!c ? product.inner : a ? product.row : product.column) = {each->var, each->begin, each->end};
  }
  const Var &row = product.row.var, &column = product.column.var, &inner = product.inner.var;
  if (!row || !column || !inner) return std::nullopt;
  if (PerfectNest(loop).size() == 2 && inner != nest[2]->var) return std::nullopt;
  if (!Separates(product.c, row, column) || !Separates(product.c, column, row)) return std::nullopt;
  if (!product.epilogue.empty()) {
    product.by_columns = loop.var == column;
    product.epilogue_schedule = nest[1]->cpu();
  }
  return product;
}

std::optional<Contract> AsBatch(const Axis& batch, const Contract& product) {
  VarSet counters{batch.var};
  for (const Axis& axis : product.Axes()) {
    if (Uses({axis.begin, axis.end}, batch.var)) return std::nullopt;
    counters.insert(axis.var);
  }
  for (const Expr& matrix : {product.a, product.b, product.c}) {
    if (!IsStrided(matrix, counters)) return std::nullopt;
  }
  if (product.batch || Uses(product.alpha, batch.var)) return std::nullopt;
  Contract batched = product;
  batched.batch = batch;
  return batched;
}

}  // namespace docc
