#include "compiler/analysis/accesses.h"

#include "compiler/ir/effects.h"

namespace docc {
namespace {

class Collector {
 public:
  Accesses Run(const Block& block) {
    Visit(block, {}, false);
    return std::move(result_);
  }

 private:
  void Visit(const Block& block, Facts facts, bool in_branch) {
    for (const Stmt& stmt : block) {
      const bool conditional = in_branch || after_exit_;
      ForEachNode(stmt, [&](const Expr& part) {
        if (!part->buffer) return;
        result_.list.push_back(
            {part->buffer, part->args, false, {}, facts, conditional, stmt->location});
      });
      if (const Store* s = As<Store>(stmt)) {
        result_.list.push_back(
            {s->buffer, s->indices, true, s->reduce, facts, conditional, stmt->location});
      } else if (const Let* let = As<Let>(stmt)) {
        result_.vars.insert(let->var);
      } else if (const Alloc* alloc = As<Alloc>(stmt)) {
        result_.own_memory.insert(alloc->buffer);
      } else if (const View* view = As<View>(stmt)) {
        const bool own = !view->base->is_slot && result_.own_memory.contains(view->base);
        (own ? result_.own_memory : result_.views).insert(view->buffer);
      } else if (As<Call>(stmt)) {
        const OwnEffects own = EffectsOf(stmt);
        for (const Buffer& buffer : own.reads) AddAnyElement(buffer, false, facts, stmt->location);
        for (const Buffer& buffer : own.writes) AddAnyElement(buffer, true, facts, stmt->location);
      } else if (const For* loop = As<For>(stmt)) {
        result_.vars.insert(loop->var);
        Visit(loop->body, facts.Inside(*loop), in_branch);
      } else if (const If* branch = As<If>(stmt)) {
        Visit(branch->then_body, facts.With(branch->condition), true);
        Visit(branch->else_body, facts.With(Not(branch->condition)), true);
      } else {
        after_exit_ |= As<Exit>(stmt) != nullptr;
        ForEachBlock(stmt, [&](const Block& body) { Visit(body, facts, in_branch); });
      }
      facts = facts.After(stmt);
    }
  }

  // Subscripts that are read from memory may name any element, as far as an analysis can tell.
  void AddAnyElement(const Buffer& buffer, bool writes, const Facts& facts, Location location) {
    if (buffer->is_slot) return;
    const std::vector<Expr> unknown(buffer->rank, Load(MakeBuffer("any", Type::kIndex, 0)));
    result_.list.push_back({buffer, unknown, writes, {}, facts, true, location});
  }

  Accesses result_;
  bool after_exit_ = false;
};

}  // namespace

Accesses Accesses::Of(const Block& block) { return Collector().Run(block); }

}  // namespace docc
