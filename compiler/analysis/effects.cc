#include "compiler/analysis/effects.h"

#include <algorithm>

namespace docc {
namespace {

bool AnyAlias(const BufferSet& buffers, const Buffer& buffer) {
  return std::ranges::any_of(buffers, [&](const Buffer& other) { return MayAlias(other, buffer); });
}

// Calls `visit` for each buffer that a statement names outside its expressions.
template <typename F>
void ForEachOperand(const Stmt& stmt, F visit) {
  if (const Store* store = As<Store>(stmt)) visit(store->buffer);
  if (const View* view = As<View>(stmt)) visit(view->base);
  if (const Bind* bind = As<Bind>(stmt)) {
    visit(bind->slot);
    visit(bind->base);
  }
  if (const HostCall* call = As<HostCall>(stmt)) {
    std::ranges::for_each(call->inputs, visit);
    std::ranges::for_each(call->outputs, visit);
  }
}

}  // namespace

Effects Effects::Of(const Block& block) {
  Effects effects;
  std::set<int> labels;
  Walk(block, [&](const Stmt& stmt) {
    ForEachExpr(stmt, [&](const Expr& e) {
      Walk(e, [&](const Expr& part) {
        if (part->var) effects.vars.insert(part->var);
        if (part->buffer) effects.reads.insert(part->buffer);
      });
    });
    ForEachOperand(stmt, [&](const Buffer& buffer) {
      effects.mentions.insert(buffer);
      effects.opaque |= buffer->is_slot;
    });
    if (const Store* store = As<Store>(stmt)) {
      effects.writes.insert(store->buffer);
      if (store->reduce) effects.reads.insert(store->buffer);
    }
    if (const Scope* scope = As<Scope>(stmt)) labels.insert(scope->label);
    if (const Exit* exit = As<Exit>(stmt)) effects.exits |= !labels.contains(exit->label);
    effects.checks += As<Check>(stmt) != nullptr;
    effects.opaque |= As<HostCall>(stmt) != nullptr;
  });
  effects.mentions.insert(effects.reads.begin(), effects.reads.end());
  return effects;
}

void Effects::Add(const Effects& other) {
  reads.insert(other.reads.begin(), other.reads.end());
  writes.insert(other.writes.begin(), other.writes.end());
  mentions.insert(other.mentions.begin(), other.mentions.end());
  vars.insert(other.vars.begin(), other.vars.end());
  checks += other.checks;
  exits |= other.exits;
  opaque |= other.opaque;
}

bool Effects::MayWrite(const Buffer& buffer) const {
  return AnyAlias(writes, buffer) || (opaque && (!buffer->IsScalar() || mentions.contains(buffer)));
}

bool Effects::Disturbs(const Expr& e) const {
  return e->reads_memory &&
         Contains(e, [&](const Expr& part) { return part->buffer && MayWrite(part->buffer); });
}

bool Effects::ConflictsWith(const Effects& other) const {
  if (opaque || other.opaque) return true;
  return std::ranges::any_of(reads, [&](const Buffer& b) { return other.MayWrite(b); }) ||
         std::ranges::any_of(writes, [&](const Buffer& b) {
           return other.MayWrite(b) || AnyAlias(other.reads, b);
         });
}

BufferSet AddressTaken(const Block& block) {
  BufferSet taken;
  Walk(block, [&](const Stmt& stmt) {
    if (const View* view = As<View>(stmt)) taken.insert(view->base);
    if (const Bind* bind = As<Bind>(stmt)) taken.insert(bind->base);
  });
  return taken;
}

bool Reads(const Expr& e, const Buffer& buffer) {
  return e->reads_memory && Contains(e, [&](const Expr& part) { return part->buffer == buffer; });
}

bool Mentions(const Stmt& stmt, const Buffer& buffer) {
  return Contains(Block{stmt}, [&](const Stmt& inner) {
    bool found = false;
    ForEachOperand(inner, [&](const Buffer& operand) { found |= operand == buffer; });
    ForEachExpr(inner, [&](const Expr& e) { found = found || Reads(e, buffer); });
    return found;
  });
}

}  // namespace docc
