#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/matmul.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// A product whose sides are all known to be this short is cheaper in line than in a call.
constexpr int64_t kShortSide = 4;

bool IsForLibrary(const Stmt& stmt, int64_t short_side) {
  if (!MatchMatrixProduct(*As<For>(stmt))) return false;
  int short_sides = 0;
  for (const For* loop : PerfectNest(*As<For>(stmt))) {
    short_sides +=
        ConstantDifference(loop->end, loop->begin).value_or(short_side + 1) <= short_side;
  }
  return short_sides < 2;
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

// Then a temporary over both counters is no larger than what the program has anyway.
bool TouchesAMatrix(const For& outer, const For& middle) {
  return std::ranges::any_of(Accesses::Of(middle.body).list, [&](const Access& access) {
    return access.buffer->rank > 1 && Uses(access.indices, outer.var) &&
           Uses(access.indices, middle.var);
  });
}

// Splits everything else off the three loops around an update, such as the statements that clear
// and store a scalar accumulator.
Block Recognize(const Stmt& stmt, const Facts& facts, int64_t short_side) {
  const For& outer = *As<For>(stmt);
  for (size_t i = 0; i < outer.body.size(); ++i) {
    const For* middle = As<For>(outer.body[i]);
    for (size_t j = 0; middle && !middle->schedule.matmul && j < middle->body.size(); ++j) {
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
      if (!split || !IsForLibrary(split->loop, short_side)) continue;
      if (AddsAMatrix(split->before) && !TouchesAMatrix(outer, *middle)) continue;
      Block result = split->before;
      result.push_back(WithSchedule(split->loop, {.matmul = true}));
      for (const Stmt& rest : split->after) Append(result, Recognize(rest, facts, short_side));
      return result;
    }
  }
  return {stmt};
}

}  // namespace

void RecognizeContractions(Function& function, const Options& options) {
  // The frontend marks what was written as a product. Such a nest may since have lost a loop.
  const int64_t short_side = options.precision.first ? 0 : kShortSide;
  function.body = Rewrite(function.body, [&](const Stmt& stmt) -> Block {
    const bool stale =
        As<For>(stmt) && As<For>(stmt)->schedule.matmul && !IsForLibrary(stmt, short_side);
    return {stale ? WithSchedule(stmt, {}) : stmt};
  });
  if (options.einsum) {
    function.body = RewriteLoops(
        function.body, Facts::AtEntry(function),
        [&](const Stmt& stmt, const Facts& facts) { return Recognize(stmt, facts, short_side); });
  }
}

}  // namespace docc
