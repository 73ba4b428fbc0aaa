#include <algorithm>
#include <ranges>

#include "compiler/ir/effects.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {
namespace {

class Sweeper {
 public:
  explicit Sweeper(const Function& function)
      : read_(function.results.begin(), function.results.end()) {
    for (const Param& param : function.params) {
      if (param.buffer) read_.insert(param.buffer);
    }
    // What is stored through a view may be read through anything.
    Walk(function.body, [&](const Stmt& stmt) {
      if (const View* view = As<View>(stmt)) read_.insert(view->buffer);
    });
  }

  Block Run(const Block& body) {
    // A loop's later statements may feed its earlier ones, so sweep until no buffer comes alive.
    while (true) {
      const size_t before = read_.size();
      Block swept = Sweep(body);
      if (read_.size() == before) return swept;
    }
  }

 private:
  Block Sweep(const Block& block) {
    Block kept;
    for (const Stmt& original : std::views::reverse(block)) {
      const Stmt stmt = MapBlocks(original, [&](const Block& body) { return Sweep(body); });
      if (!IsNeeded(stmt)) continue;
      Mark(stmt);
      kept.push_back(stmt);
    }
    std::ranges::reverse(kept);
    return kept;
  }

  bool IsNeeded(const Stmt& stmt) const {
    if (const Var var = DeclaredVar(stmt)) return vars_.contains(var);
    if (const Buffer buffer = DeclaredBuffer(stmt)) return named_.contains(buffer);
    if (const Store* store = As<Store>(stmt)) return read_.contains(store->buffer);
    if (const Bind* bind = As<Bind>(stmt)) return read_.contains(bind->slot);
    if (const Contract* product = As<Contract>(stmt))
      return read_.contains(product->c->buffer) || !product->epilogue.empty();
    if (const Call* call = As<Call>(stmt); call && !call->fails && !call->opaque) {
      return std::ranges::any_of(EffectsOf(stmt).writes,
                                 [&](const Buffer& buffer) { return read_.contains(buffer); });
    }
    if (const For* loop = As<For>(stmt)) return !loop->body.empty();
    if (const Scope* scope = As<Scope>(stmt)) return !scope->body.empty();
    const If* branch = As<If>(stmt);
    return !branch || !branch->then_body.empty() || !branch->else_body.empty();
  }

  void MarkRead(const Buffer& buffer) {
    read_.insert(buffer);
    named_.insert(buffer);
  }

  void Mark(const Stmt& stmt) {
    ForEachNode(stmt, [&](const Expr& part) {
      if (part->var) vars_.insert(part->var);
      if (part->buffer) MarkRead(part->buffer);
    });
    if (const Contract* product = As<Contract>(stmt))
      Walk(product->loops, [&](const Stmt& inner) { Mark(inner); });
    // A total that only its own updates read is dead, so `reads` does not count.
    const OwnEffects own = EffectsOf(stmt);
    named_.insert(own.writes.begin(), own.writes.end());
    for (const Buffer& buffer : own.addressed) MarkRead(buffer);
  }

  BufferSet read_;
  BufferSet named_;
  VarSet vars_;
};

}  // namespace

void RemoveDeadCode(Function& function, const Options&) {
  function.body = Sweeper(function).Run(function.body);
}

}  // namespace docc
