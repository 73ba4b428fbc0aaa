#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/passes/simplify/passes.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr size_t kMaxRemembered = 128;

struct Stored {
  Expr element;  // A load.
  Expr value;    // A variable or a constant.
  // Where the store is in the current block, for as long as nothing may have read it.
  std::optional<size_t> unread_at;
};

bool MayOverlap(const Expr& a, const Expr& b) {
  if (!MayAlias(a->buffer, b->buffer)) return false;
  if (a->buffer != b->buffer || a->buffer->overlaps_itself) return true;
  for (size_t d = 0; d < a->args.size(); ++d) {
    const bool fixed = !a->args[d]->reads_memory && !b->args[d]->reads_memory;
    if (fixed && ConstantDifference(a->args[d], b->args[d]).value_or(0) != 0) return false;
  }
  return true;
}

bool IsSameElement(const Expr& a, const Expr& b) {
  return a->buffer == b->buffer && std::ranges::equal(a->args, b->args, [](auto& x, auto& y) {
           return Same(x, y) || ConstantDifference(x, y) == 0;
         });
}

class Forwarder {
 public:
  explicit Forwarder(std::vector<Stored> known) : known_(std::move(known)) {
    for (Stored& stored : known_) stored.unread_at.reset();
  }

  Block Run(const Block& block) {
    for (const Stmt& original : block) {
      const Stmt stmt = MapExprs(original, [&](const Expr& e) { return Forward(e); });
      As<Store>(stmt) ? VisitStore(stmt) : VisitOther(stmt);
    }
    std::erase(result_, nullptr);
    return std::move(result_);
  }

 private:
  Expr Forward(const Expr& e) {
    if (!e->reads_memory) return e;
    return Rewrite(e, [&](const Expr& part) { return part->buffer ? Read(part) : part; });
  }

  Expr Read(const Expr& element) {
    for (const Stored& stored : known_) {
      if (IsSameElement(stored.element, element)) return stored.value;
    }
    for (Stored& stored : known_) {
      if (MayOverlap(stored.element, element)) stored.unread_at.reset();
    }
    return element;
  }

  void VisitStore(const Stmt& stmt) {
    Store store = *As<Store>(stmt);
    const Expr element = Load(store.buffer, store.indices);
    if (const Expr old = store.reduce ? Read(element) : element; old != element) {
      const Op op = store.reduce == Op::kSum ? Op::kAdd : *store.reduce;
      store.value = Apply(op, {old, Cast(old->type, store.value)});
      store.reduce.reset();
    }
    std::erase_if(known_, [&](const Stored& stored) {
      if (stored.unread_at && IsSameElement(stored.element, element)) {
        result_[*stored.unread_at] = nullptr;
      }
      return MayOverlap(stored.element, element);
    });
    if (!store.reduce && std::ranges::none_of(store.indices, &ExprNode::reads_memory)) {
      if (!store.value->var && !IsConst(store.value)) {
        const Var var = MakeVar(store.buffer->name, element->type, store.value->range);
        result_.push_back(MakeStmt(Let{var, store.value}, stmt->location));
        store.value = Ref(var);
      }
      if (known_.size() == kMaxRemembered) known_.erase(known_.begin());
      known_.push_back({element, store.value, result_.size()});
    }
    result_.push_back(MakeStmt(std::move(store), stmt->location));
  }

  void VisitOther(const Stmt& stmt) {
    if (As<Let>(stmt) || As<Check>(stmt) || As<Alloc>(stmt)) return result_.push_back(stmt);
    auto forget = [&](const Effects& effects) {
      std::erase_if(known_, [&](const Stored& s) { return effects.MayWrite(s.element->buffer); });
    };
    if (As<For>(stmt) || As<Repeat>(stmt) || As<Contract>(stmt)) forget(Effects::Of(stmt));
    result_.push_back(MapBlocks(stmt, [&](const Block& b) { return Forwarder(known_).Run(b); }));
    const Effects effects = Effects::Of(result_.back());
    forget(effects);
    for (Stored& stored : known_) {
      auto is_read = [&](const Buffer& read) { return MayAlias(read, stored.element->buffer); };
      if (effects.exits || effects.opaque || std::ranges::any_of(effects.reads, is_read)) {
        stored.unread_at.reset();
      }
    }
  }

  std::vector<Stored> known_;
  Block result_;
};

}  // namespace

void ForwardStores(Function& function, const Options&) {
  function.body = Forwarder({}).Run(function.body);
}

}  // namespace docc
