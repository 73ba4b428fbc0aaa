#include <algorithm>
#include <cmath>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/products.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/passes/simplify/passes.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

// The most cycles for computing one element, and for all its inlined copies together. Writing an
// element of a large temporary and reading it back costs about as much.
constexpr int kMaxCost = 20;
constexpr int kMaxTotalCost = 48;
// What an element that reads no memory may cost if it is computed over and over.
constexpr int kMaxRepeatedCost = 3;
// The most expression nodes in all copies together, if they have most of their work in common.
constexpr int kMaxSharingSize = 800;

// A temporary's elements as a function of their subscripts.
struct Formula {
  std::vector<Var> subscripts;
  Expr value;

  Expr At(const Expr& element) const {
    Substitution at;
    for (size_t d = 0; d < subscripts.size(); ++d) at[subscripts[d]] = element->args[d];
    return Substitute(value, at);
  }
};

// The statement must fill the whole array: elsewhere, the formula might read out of bounds.
std::optional<Formula> FormulaOf(const Stmt& stmt, const Alloc& alloc) {
  const Buffer& array = alloc.buffer;
  if (!As<For>(stmt)) return std::nullopt;
  const std::vector<const For*> nest = PerfectNest(*As<For>(stmt));
  const Block& body = nest.back()->body;
  const Store* store = body.size() == 1 ? As<Store>(body[0]) : nullptr;
  if (!store || store->buffer != array || store->reduce || Reads(store->value, array)) {
    return std::nullopt;
  }
  Formula formula{{}, store->value};
  VarSet counters = Counters(nest);
  for (const Expr& index : store->indices) {
    if (!index->var || !counters.erase(index->var)) return std::nullopt;
    const For& loop = **std::ranges::find(nest, index->var, &For::var);
    const Expr& extent = alloc.shape[formula.subscripts.size()];
    if (AsInt(loop.begin) != 0 || ConstantDifference(loop.end, extent) != 0) return std::nullopt;
    formula.subscripts.push_back(index->var);
  }
  return counters.empty() ? std::optional(formula) : std::nullopt;
}

// Whether the formula is a strided load times a constant factor. The library can read such an
// operand in place, and applies the factor to its sums.
bool IsScaledArray(const Formula& formula) {
  const VarSet subscripts(formula.subscripts.begin(), formula.subscripts.end());
  Expr rest = formula.value;
  while (rest->op == Op::kNeg || rest->op == Op::kMul) {
    const Expr &a = rest->args[0], &b = rest->args.back();
    if (rest->op == Op::kMul && Uses(a, subscripts) && Uses(b, subscripts)) return false;
    rest = Uses(a, subscripts) ? a : b;
  }
  return IsStrided(rest, subscripts) &&
         std::ranges::all_of(subscripts, [&](const Var& var) { return Uses(rest, var); });
}

struct Readers {
  int statements = 0;
  std::vector<Expr> elements;
  bool repeated = false;  // Some use is in more loops than the array has dimensions.
  bool in_library = false;
  bool scaled = false;  // Some product has a factor already.

  void Count(const Block& block, const Buffer& array, int depth) {
    for (const Stmt& stmt : block) {
      const For* loop = As<For>(stmt);
      if (const Contract* product = As<Contract>(stmt); product && Mentions(stmt, array)) {
        in_library = true;
        scaled |= !IsConst(product->alpha) || std::abs(product->alpha->real) != 1;
      }
      const size_t earlier = elements.size();
      ForEachNode(stmt, [&](const Expr& part) {
        if (part->buffer == array) elements.push_back(part);
      });
      if (elements.size() > earlier) {
        ++statements;
        repeated |= depth > array->rank;
      }
      const int inner = depth + (loop || As<Repeat>(stmt));
      ForEachBlock(stmt, [&](const Block& body) { Count(body, array, inner); });
    }
  }
};

// Neighbouring elements of a stencil have parts in common, which one statement computes once.
bool CopiesShareWork(const Formula& formula, const Readers& readers) {
  const int uses = readers.elements.size();
  if (readers.repeated || readers.statements != 1 || uses < 2 ||
      uses * formula.value->size > kMaxSharingSize ||
      Contains(formula.value, [](const Expr& e) { return OwnCost(e) > kMaxRepeatedCost; })) {
    return false;
  }
  std::vector<Expr> copies;
  for (const Expr& element : readers.elements) copies.push_back(formula.At(element));
  return SharedCost(copies) - SharedCost({formula.value}) <= kMaxCost;
}

// The statement with the formula in place of the array. Nothing if a product would no longer be
// one.
std::optional<Stmt> WithFormula(const Stmt& stmt, const Buffer& array, const Formula& formula) {
  auto replaced = [&](const Block& block) {
    return RewriteExprs(block,
                        [&](const Expr& e) { return e->buffer == array ? formula.At(e) : e; })[0];
  };
  bool fits = true;
  const Block with_products = Rewrite({stmt}, [&](const Stmt& inner) -> Block {
    if (!As<Contract>(inner) || !Mentions(inner, array)) return {inner};
    const auto product = AsContract(*As<For>(replaced(As<Contract>(inner)->loops)));
    fits &= product.has_value();
    return {product ? MakeStmt(*product, inner->location) : inner};
  });
  return fits ? std::optional(replaced(with_products)) : std::nullopt;
}

// Replaces the reads of an array, which the statement at `producer` is the first to mention.
bool Inline(Block& block, std::vector<Effects>& effects, size_t producer, const Alloc& alloc,
            const Options& options) {
  const Buffer& array = alloc.buffer;
  const std::optional<Formula> formula = FormulaOf(block[producer], alloc);
  if (!formula) return false;
  size_t end = block.size();
  while (end > producer + 1 && !effects[end - 1].mentions.contains(array)) --end;
  Readers readers;
  for (size_t k = producer + 1; k < end; ++k) {
    if (effects[k].writes.contains(array) || effects[k].Disturbs(formula->value)) return false;
    if (effects[k].mentions.contains(array)) readers.Count({block[k]}, array, 0);
  }
  const int cost = Cost(formula->value), uses = readers.elements.size();
  const bool free = cost <= kMaxRepeatedCost && !formula->value->reads_memory;
  const int percent = options.At(block[end - 1]).recompute_percent;
  const bool cheap = !readers.repeated && 100 * cost <= percent * kMaxCost &&
                     100 * uses * cost <= percent * kMaxTotalCost;
  // A product takes at most one scale factor: two might overflow when multiplied with each other.
  const bool one_factor = formula->value->buffer || (!readers.scaled && uses == 1);
  if (!(readers.in_library ? one_factor && IsScaledArray(*formula)
                           : free || cheap || (percent && CopiesShareWork(*formula, readers))))
    return false;
  std::map<size_t, Stmt> changed;
  for (size_t k = producer + 1; k < end; ++k) {
    if (!effects[k].mentions.contains(array)) continue;
    const std::optional<Stmt> reader = WithFormula(block[k], array, *formula);
    if (!reader) return false;
    changed[k] = *reader;
  }
  for (const auto& [k, reader] : changed) {
    options.Note("inlined", block[producer], reader->location, array->name);
    block[k] = reader;
    effects[k] = Effects::Of(reader);
  }
  return true;
}

}  // namespace

void InlineProducers(Function& function, const Options& options) {
  const BufferSet pinned = AddressTaken(function.body);
  function.body = RewriteBlocks(function.body, [&](Block block) {
    std::vector<Effects> effects;
    for (const Stmt& stmt : block) effects.push_back(Effects::Of(stmt));
    for (size_t k = 0; k < block.size(); ++k) {
      const Alloc* alloc = As<Alloc>(block[k]);
      if (!alloc || alloc->buffer->rank == 0 || pinned.contains(alloc->buffer)) continue;
      size_t first = k;
      while (first < block.size() && !effects[first].mentions.contains(alloc->buffer)) ++first;
      if (first < block.size() && Inline(block, effects, first, *alloc, options))
        effects[first] = {};
    }
    return block;
  });
  RemoveDeadCode(function, options);
}

}  // namespace docc
