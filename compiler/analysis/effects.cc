#include "compiler/analysis/effects.h"

#include <algorithm>

#include "compiler/ir/effects.h"

namespace docc {
namespace {

bool AnyAlias(const BufferSet& buffers, const Buffer& buffer) {
  return std::ranges::any_of(buffers, [&](const Buffer& other) { return MayAlias(other, buffer); });
}

// Calls `visit` for each buffer that a statement names outside its expressions.
template <typename F>
void ForEachOperand(const OwnEffects& own, F visit) {
  for (const auto* list : {&own.reads, &own.writes, &own.addressed}) {
    for (const Buffer& buffer : *list) visit(buffer);
  }
}

}  // namespace

Effects Effects::Of(const Block& block) {
  Effects effects;
  std::set<int> labels;
  Walk(block, [&](const Stmt& stmt) {
    ForEachNode(stmt, [&](const Expr& part) {
      if (part->var) effects.vars.insert(part->var);
      if (part->buffer) effects.reads.insert(part->buffer);
    });
    const OwnEffects own = EffectsOf(stmt);
    ForEachOperand(own, [&](const Buffer& buffer) { effects.mentions.insert(buffer); });
    effects.reads.insert(own.reads.begin(), own.reads.end());
    effects.writes.insert(own.writes.begin(), own.writes.end());
    if (const Scope* scope = As<Scope>(stmt)) labels.insert(scope->label);
    effects.exits |= own.jump && !labels.contains(*own.jump);
    effects.checks += own.failures;
    effects.opaque |= own.opaque;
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
    for (const Buffer& buffer : EffectsOf(stmt).addressed) taken.insert(buffer);
  });
  return taken;
}

bool TakesAddresses(const Block& block) {
  return Contains(
      block, [](const Stmt& stmt) { return As<Call>(stmt) || !EffectsOf(stmt).addressed.empty(); });
}

BufferSet AccurateSums(const Block& block) {
  BufferSet sums;
  Walk(block, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (store && store->reduce == Op::kSum) sums.insert(store->buffer);
  });
  return sums;
}

bool Reads(const Expr& e, const Buffer& buffer) {
  return e->reads_memory && Contains(e, [&](const Expr& part) { return part->buffer == buffer; });
}

bool Mentions(const Stmt& stmt, const Buffer& buffer) {
  return Contains(Block{stmt}, [&](const Stmt& inner) {
    bool found = false;
    ForEachOperand(EffectsOf(inner), [&](const Buffer& operand) { found |= operand == buffer; });
    ForEachExpr(inner, [&](const Expr& e) { found = found || Reads(e, buffer); });
    return found;
  });
}

}  // namespace docc
