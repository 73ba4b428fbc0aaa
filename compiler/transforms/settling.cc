#include "compiler/transforms/settling.h"

#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/ir/writer.h"

namespace docc {
namespace {

// The variables and memory whose values follow from some source.
struct Taint {
  VarSet vars;
  BufferSet buffers;

  bool Reaches(const Expr& e) const {
    return Contains(e, [&](const Expr& part) {
      return (part->var && vars.contains(part->var)) ||
             (part->buffer && buffers.contains(part->buffer));
    });
  }
};

// Adds the statements that note a change to a loop's body.
class Watcher {
 public:
  Watcher(const For& loop, Buffer changed)
      : changed_(std::move(changed)),
        time_{{loop.var}},
        state_{{}, Effects::Of(loop.body).writes} {}

  bool Settles() const { return possible_ && decides_; }

  Block Watch(const Block& block, bool in_branch) {
    Block result;
    for (const Stmt& stmt : block) {
      if (const Let* let = As<Let>(stmt)) {
        for (Taint* taint : {&time_, &state_}) {
          if (taint->Reaches(let->value)) taint->vars.insert(let->var);
        }
      } else if (const If* branch = As<If>(stmt)) {
        result.push_back(WatchBranch(stmt, *branch));
        continue;
      } else if (const Store* store = As<Store>(stmt)) {
        const Expr change = Change(*store, in_branch);
        if (!IsFalse(change))
          result.push_back(
              MakeStmt(Store{changed_, {}, Or(Load(changed_), change)}, stmt->location));
      } else if (As<Alloc>(stmt) && DeclaredBuffer(stmt)->IsScalar()) {
        own_.insert(DeclaredBuffer(stmt));
      } else {
        possible_ = false;
      }
      result.push_back(stmt);
    }
    return result;
  }

 private:
  Stmt WatchBranch(const Stmt& stmt, const If& branch) {
    const If watched{Deciding(branch.condition), Watch(branch.then_body, true),
                     Watch(branch.else_body, true)};
    auto notes = [&](const Block& arm) { return Effects::Of(arm).writes.contains(changed_); };
    possible_ &= !notes(watched.then_body) || !notes(watched.else_body);
    return MakeStmt(watched, stmt->location);
  }

  const Expr& Deciding(const Expr& condition) {
    possible_ &= !time_.Reaches(condition);
    decides_ |= state_.Reaches(condition);
    return condition;
  }

  // A condition that holds whenever the store changes what later iterations see.
  Expr Change(const Store& store, bool in_branch) {
    const Expr old = Load(store.buffer, store.indices), &value = store.value;
    if (own_.contains(store.buffer)) {
      if (time_.Reaches(value)) time_.buffers.insert(store.buffer);
      return Bool(false);
    }
    possible_ &= !time_.Reaches(old);
    if (in_branch) return Bool(true);
    if (!store.reduce && value->op == Op::kSelect) {
      if (Same(value->args[2], old)) return Deciding(value->args[0]);
      if (Same(value->args[1], old)) return Not(Deciding(value->args[0]));
    }
    // Equal reals may differ in the sign of zero.
    possible_ &= !IsFloat(old->type) && !time_.Reaches(value);
    return possible_ ? Ne(Combined(store, old, false), old) : Bool(true);
  }

  const Buffer changed_;
  Taint time_, state_;
  BufferSet own_;
  bool possible_ = true;
  bool decides_ = false;
};

}  // namespace

std::optional<Stmt> StopWhenSettled(const Stmt& stmt, int label) {
  const For& loop = *As<For>(stmt);
  if (HasLoop(loop.body)) return std::nullopt;
  const Buffer changed = MakeBuffer("changed", Type::kBool, 0);
  Watcher watcher(loop, changed);
  BlockWriter body(stmt->location);
  body.Add(Alloc{changed});
  body.Add(Store{changed, {}, Bool(false)});
  body.Add(watcher.Watch(loop.body, false));
  if (!watcher.Settles()) return std::nullopt;
  body.Add(If{Not(Load(changed)), {MakeStmt(Exit{label}, stmt->location)}});
  return MakeStmt(Scope{label, {WithBody(stmt, body.block())}}, stmt->location);
}

}  // namespace docc
