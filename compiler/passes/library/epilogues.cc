
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/library/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// A nest over the elements of a product's result, in terms of the product's own counters.
struct Companion {
  Block body;
  bool by_rows;
};

std::optional<Companion> OverResult(const Stmt& stmt, const Contract& product, const Facts& facts) {
  if (!As<For>(stmt)) return std::nullopt;
  const std::vector<const For*> nest = PerfectNest(*As<For>(stmt));
  if (nest.size() != 2 || !IsRectangular(nest) || HasLoop(nest[1]->body)) return std::nullopt;
  for (const bool by_rows : {true, false}) {
    Substitution counters;
    for (const auto& [own, given] :
         {std::pair{product.row, nest[!by_rows]}, std::pair{product.column, nest[by_rows]}}) {
      if (!ProveEqual(facts, Length(own), Length(*given))) break;
      counters[given->var] = Canonical(Add(Ref(own.var), Sub(given->begin, own.begin)));
    }
    if (counters.size() < 2) continue;
    const Block body = RewriteExprs(Substitute(nest[1]->body, counters), Canonical);
    const Expr element = Rewrite(product.c, Canonical);
    int matches = 0, others = 0;
    for (const Access& a : Accesses::Of(body).list) {
      if (MayAlias(a.buffer, element->buffer))
        ++(Same(Load(a.buffer, a.indices), element) ? matches : others);
    }
    if (matches && !others) return Companion{body, by_rows};
  }
  return std::nullopt;
}

// The position of the nest that sets the result to zero, before anything else touches it.
std::optional<size_t> FindClearing(const Block& block, size_t at, const Contract& product,
                                   const Facts& facts) {
  Effects result;
  result.writes = {product.c->buffer};
  while (at-- > 0) {
    const Effects effects = Effects::Of(block[at]);
    if (effects.exits || effects.checks) break;
    if (!effects.ConflictsWith(result)) continue;
    const std::optional<Companion> fill = OverResult(block[at], product, facts);
    const Store* store = fill && fill->body.size() == 1 ? As<Store>(fill->body[0]) : nullptr;
    if (store && !store->reduce && Same(store->value, Number(product.c->type, 0))) return at;
    break;
  }
  return std::nullopt;
}

std::optional<Companion> AsEpilogue(const Stmt& stmt, const Contract& product, const Facts& facts) {
  const std::optional<Companion> epilogue = OverResult(stmt, product, facts);
  if (!epilogue) return std::nullopt;
  const For& outer = *As<For>(stmt);
  const Effects effects = Effects::Of(stmt);
  const bool allocates = Contains(epilogue->body, [](const Stmt& s) {
    return DeclaredBuffer(s) && !DeclaredBuffer(s)->IsScalar();
  });
  if (allocates || effects.checks || effects.Disturbs(product.alpha) ||
      effects.Disturbs(product.a) || effects.Disturbs(product.b) || !Reductions(outer).empty() ||
      !IsParallel(stmt, facts) || !IsParallel(outer.body[0], facts.Inside(outer))) {
    return std::nullopt;
  }
  return epilogue;
}

// Merges into the product at `at` the nest that clears its result, and the element-wise nest after
// it. Returns the product's new position.
size_t Absorb(Block& block, size_t at, const Facts& facts, bool takes_epilogue) {
  const Stmt stmt = block[at];
  Contract product = *As<Contract>(stmt);
  if (const auto fill = product.clears ? std::nullopt : FindClearing(block, at, product, facts)) {
    product.clears = true;
    block.erase(block.begin() + *fill);
    --at;
  }
  size_t next = at + 1;
  const Effects effects = Effects::Of(stmt);
  auto is_declaration = [&](const Stmt& s) {
    return As<Alloc>(s) || (As<Let>(s) && !effects.Disturbs(As<Let>(s)->value));
  };
  while (next < block.size() && is_declaration(block[next])) ++next;
  const auto epilogue = takes_epilogue && product.epilogue.empty() && next < block.size()
                            ? AsEpilogue(block[next], product, facts)
                            : std::nullopt;
  if (epilogue) {
    product.epilogue = epilogue->body;
    product.by_columns = !epilogue->by_rows;
    block.erase(block.begin() + at);
    at = next - 1;
  }
  block[at] = MakeStmt(std::move(product), stmt->location);
  return at;
}

Block AbsorbAll(Block block, const Facts& start, bool takes_epilogue) {
  for (size_t at = 0; at < block.size(); ++at) {
    if (!As<Contract>(block[at])) continue;
    Facts facts = start;
    for (size_t k = 0; k < at; ++k) facts = facts.After(block[k]);
    at = Absorb(block, at, facts, takes_epilogue);
  }
  return block;
}

}  // namespace

void FuseIntoProducts(Function& function, const Options& options) {
  function.body = RewriteTopDown(function.body, Facts::AtEntry(function),
                                 [&](const Block& block, const Facts& facts) {
                                   return AbsorbAll(block, facts, !options.OnGpu());
                                 });
}

}  // namespace docc
