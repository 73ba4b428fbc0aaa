#include "compiler/transforms/rename.h"

#include <algorithm>

#include "compiler/analysis/effects.h"

namespace docc {
namespace {

Block FreshVars(const Block& block, Substitution& values) {
  auto renew = [&](auto& loop) {
    const Var old = loop.var;
    loop.var = MakeCounter(old->name, loop.begin, loop.end);
    values[old] = Ref(loop.var);
  };
  Block result;
  for (const Stmt& original : block) {
    Stmt stmt = MapExprs(original, [&](const Expr& e) { return Substitute(e, values); });
    StmtNode::Kind kind = stmt->kind;
    if (Let* let = std::get_if<Let>(&kind)) {
      const Var old = let->var;
      let->var = MakeVar(old->name, old->type, let->value->range);
      values[old] = Ref(let->var);
    } else if (For* loop = std::get_if<For>(&kind)) {
      renew(*loop);
    } else if (Contract* product = std::get_if<Contract>(&kind)) {
      if (product->batch) renew(*product->batch);
      for (Axis* axis : {&product->row, &product->column, &product->inner}) renew(*axis);
      for (Expr* e : {&product->c, &product->a, &product->b}) *e = Substitute(*e, values);
    }
    result.push_back(MapBlocks(MakeStmt(std::move(kind), stmt->location),
                               [&](const Block& body) { return FreshVars(body, values); }));
  }
  return result;
}

}  // namespace

Block Redirect(const Block& block, const Buffer& from, const Buffer& to, const Reindex& reindex) {
  const Block loaded = RewriteExprs(
      block, [&](const Expr& e) { return e->buffer == from ? Load(to, reindex(e->args)) : e; });
  return Rewrite(loaded, [&](const Stmt& stmt) -> Block {
    if (const For* loop = As<For>(stmt); loop && std::ranges::count(loop->cpu().totals, from)) {
      CpuSchedule schedule = loop->cpu();
      std::ranges::replace(schedule.totals, from, to);
      return {WithSchedule(stmt, schedule)};
    }
    const Store* store = As<Store>(stmt);
    if (!store || store->buffer != from) return {stmt};
    return {
        MakeStmt(Store{to, reindex(store->indices), store->value, store->reduce}, stmt->location)};
  });
}

std::optional<Block> Clone(const Block& block, Substitution values) {
  if (TakesAddresses(block)) return std::nullopt;
  std::map<Buffer, Buffer, ById> copies;
  Block result = Rewrite(FreshVars(block, values), [&](const Stmt& stmt) -> Block {
    const Alloc* alloc = As<Alloc>(stmt);
    if (!alloc) return {stmt};
    const Buffer& copy = copies[alloc->buffer] = MakeBuffer(*alloc->buffer);
    return {MakeStmt(Alloc{copy, alloc->shape}, stmt->location)};
  });
  for (const auto& [old, copy] : copies) result = Redirect(result, old, copy);
  return result;
}

}  // namespace docc
