#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/passes.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

constexpr int kMaxPeeledStatements = 40;

Block ReplaceStores(const Block& block, const Buffer& scalar, const Block& replacement) {
  return Rewrite(block, [&](const Stmt& stmt) {
    return As<Store>(stmt) && As<Store>(stmt)->buffer == scalar ? replacement : Block{stmt};
  });
}

Block Extract(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  const Effects effects = Effects::Of(loop.body);
  if (effects.exits || effects.opaque) return {stmt};
  const Accesses accesses = Accesses::Of(loop.body);
  auto make = [&](StmtNode::Kind kind) { return MakeStmt(std::move(kind), stmt->location); };
  const Expr last = Sub(loop.end, Index(1));
  Block before, body = loop.body, after, unless_empty;
  bool peel = false;
  for (const Buffer& scalar : effects.writes) {
    if (!scalar->IsScalar() || effects.reads.contains(scalar) ||
        accesses.own_memory.contains(scalar)) {
      continue;
    }
    std::vector<Expr> values;
    Walk(loop.body, [&](const Stmt& s) {
      if (As<Store>(s) && As<Store>(s)->buffer == scalar) values.push_back(As<Store>(s)->value);
    });
    const Expr& value = values[0];
    const bool closed_form = !value->reads_memory && !Uses(value, accesses.vars) &&
                             std::ranges::all_of(values, [&](auto& v) { return Same(v, value); });
    const bool always = std::ranges::any_of(
        loop.body, [&](const Stmt& s) { return As<Store>(s) && As<Store>(s)->buffer == scalar; });
    if (always) {
      // The last iteration alone decides.
      body = ReplaceStores(body, scalar, {});
      peel |= !closed_form;
      if (closed_form) {
        unless_empty.push_back(make(Store{scalar, {}, Substitute(value, {{loop.var, last}})}));
      }
    } else if (closed_form && !Uses(value, loop.var)) {
      // All that matters is whether any iteration stored it.
      const Buffer hit = MakeBuffer("hit", Type::kBool, 0);
      Append(before, {make(Alloc{hit}), make(Store{hit, {}, Bool(false)})});
      body = ReplaceStores(body, scalar, {make(Store{hit, {}, Bool(true), Op::kOr})});
      after.push_back(make(If{Load(hit), {make(Store{scalar, {}, value})}}));
    }
  }
  if (body == loop.body) return {stmt};
  const Stmt main = make(For{loop.var, loop.begin, peel ? last : loop.end, body});
  if (!IsParallel(main, facts)) return {stmt};
  if (peel) {
    int size = 0;
    Walk(loop.body, [&](const Stmt&) { ++size; });
    const std::optional<Block> copy = Clone(loop.body, {{loop.var, last}});
    if (!copy || size > kMaxPeeledStatements) return {stmt};
    unless_empty = *copy;
  }
  before.push_back(main);
  Append(before, after);
  before.push_back(make(If{Lt(loop.begin, loop.end), unless_empty}));
  return before;
}

}  // namespace

void ExtractLastValues(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), Extract);
}

}  // namespace docc
