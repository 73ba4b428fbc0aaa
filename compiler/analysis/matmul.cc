#include "compiler/analysis/matmul.h"

#include <algorithm>

#include "compiler/ir/walk.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

void CollectFactors(const Expr& e, std::vector<Expr>& factors) {
  if (e->op == Op::kNeg) factors.push_back(Number(e->type, -1));
  if (e->op != Op::kMul && e->op != Op::kNeg) return factors.push_back(e);
  for (const Expr& arg : e->args) CollectFactors(arg, factors);
}

// Whether each subscript moves by a fixed amount with each counter.
bool IsStrided(const Expr& load, const VarSet& counters) {
  return load->buffer && std::ranges::all_of(load->args, [&](const Expr& index) {
           return !index->reads_memory && std::ranges::all_of(counters, [&](const Var& var) {
             const Expr slope = Slope(index, var);
             return slope && !Uses(slope, counters);
           });
         });
}

// Whether some subscript tells every value of `var` from the others.
bool Separates(const Expr& load, const Var& var, const Var& other) {
  return std::ranges::any_of(load->args, [&](const Expr& index) {
    return AsInt(Slope(index, var)).value_or(0) != 0 && !Uses(index, other);
  });
}

}  // namespace

std::optional<MatrixProduct> MatchMatrixProduct(const For& loop) {
  const std::vector<const For*> nest = PerfectNest(loop);
  if (!IsRectangular(nest)) return std::nullopt;
  const VarSet counters = Counters(nest);
  const Block& body = nest.back()->body;
  const Store* store = nest.size() == 3 && body.size() == 1 ? As<Store>(body[0]) : nullptr;
  if (!store || store->reduce != Op::kAdd || store->buffer->type < Type::kF32) return std::nullopt;
  const bool overlaps = Contains(
      store->value, [&](const Expr& e) { return e->buffer && MayAlias(e->buffer, store->buffer); });
  if (overlaps || store->buffer->overlaps_itself) return std::nullopt;

  MatrixProduct product{.alpha = Number(store->buffer->type, 1),
                        .c = Load(store->buffer, store->indices)};
  std::vector<Expr> factors, matrices;
  CollectFactors(store->value, factors);
  for (const Expr& factor : factors) {
    if (Uses(factor, counters)) {
      matrices.push_back(factor);
    } else {
      product.alpha = Mul(product.alpha, factor);
    }
  }
  if (matrices.size() != 2) return std::nullopt;
  product.a = matrices[0];
  product.b = matrices[1];
  for (const Expr& matrix : {product.a, product.b, product.c}) {
    if (!IsStrided(matrix, counters)) return std::nullopt;
  }
  for (const For* each : nest) {
    const bool a = Uses(product.a, each->var), b = Uses(product.b, each->var),
               c = Uses(product.c, each->var);
    if (a + b + c != 2) return std::nullopt;
    (!c ? product.inner : a ? product.row : product.column) = each;
  }
  if (!product.row || !product.column || !product.inner) return std::nullopt;
  const Var &row = product.row->var, &column = product.column->var;
  if (!Separates(product.c, row, column) || !Separates(product.c, column, row)) return std::nullopt;
  return product;
}

}  // namespace docc
