#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/products.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/library/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// A product whose sides are all known to be this short is cheaper in line than in a call.
constexpr int64_t kShortSide = 4;

// A product at another precision than the native one must go to the library, whatever its size.
bool IsForLibrary(const Contract& product, const Options& options) {
  const int64_t short_side = options.precision.IsNative() ? kShortSide : 0;
  return std::ranges::count_if(product.Axes(), [&](const Axis& axis) {
           return ConstantDifference(axis.end, axis.begin).value_or(short_side + 1) <= short_side;
         }) < 2;
}

bool IsMultiplyAddLoop(const Stmt& stmt) {
  const For* loop = As<For>(stmt);
  const Store* store = loop && loop->body.size() == 1 ? As<Store>(loop->body[0]) : nullptr;
  return store && store->reduce == Op::kAdd && IsFloat(store->value->type) &&
         (store->value->op == Op::kMul || store->value->op == Op::kNeg);
}

bool AddsAMatrix(const Block& block) {
  return std::ranges::any_of(
      block, [](const Stmt& s) { return As<Alloc>(s) && As<Alloc>(s)->buffer->rank == 2; });
}

// Splitting the nest may need a temporary over both counters. If the nest has an array of that
// shape already, its memory doubles at most.
bool TouchesAMatrix(const For& outer, const For& middle) {
  return std::ranges::any_of(Accesses::Of(middle.body).list, [&](const Access& access) {
    return access.buffer->rank > 1 && Uses(access.indices, outer.var) &&
           Uses(access.indices, middle.var);
  });
}

// Splits everything else off the three loops around an update, such as the statements that clear
// and store a scalar accumulator.
Block Recognize(const Stmt& stmt, const Facts& facts, const Options& options) {
  const For& outer = *As<For>(stmt);
  for (size_t i = 0; i < outer.body.size(); ++i) {
    const For* middle = As<For>(outer.body[i]);
    for (size_t j = 0; middle && j < middle->body.size(); ++j) {
      if (!IsMultiplyAddLoop(middle->body[j])) continue;
      const auto inside = Isolate(outer.body[i], j, 1, facts.Inside(outer));
      if (!inside) continue;
      Block body(outer.body.begin(), outer.body.begin() + i);
      Append(body, inside->before);
      const size_t position = body.size();
      body.push_back(inside->loop);
      Append(body, inside->after);
      body.insert(body.end(), outer.body.begin() + i + 1, outer.body.end());
      const auto split = Isolate(WithBody(stmt, std::move(body)), position, 2, facts);
      const auto product = split ? AsContract(*As<For>(split->loop)) : std::nullopt;
      if (!product || !IsForLibrary(*product, options)) continue;
      if (AddsAMatrix(split->before) && !TouchesAMatrix(outer, *middle)) continue;
      Block result = split->before;
      result.push_back(MakeStmt(*product, stmt->location));
      for (const Stmt& rest : split->after) Append(result, Recognize(rest, facts, options));
      return result;
    }
  }
  return {stmt};
}

}  // namespace

void InlineShortProducts(Function& function, const Options& options) {
  function.body = Rewrite(function.body, [&](const Stmt& stmt) -> Block {
    const Contract* product = As<Contract>(stmt);
    return product && !IsForLibrary(*product, options) ? product->loops : Block{stmt};
  });
}

void RecognizeContractions(Function& function, const Options& options) {
  if (!options.einsum) return;
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function),
      [&](const Stmt& stmt, const Facts& facts) { return Recognize(stmt, facts, options); });
}

}  // namespace docc
