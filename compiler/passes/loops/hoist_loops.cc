#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/layouts.h"
#include "compiler/ir/effects.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// for t { alloc c[n]; for i { c[i] = f(x[i]) }; A(c, t) }
//   =>   alloc c[n]; for i { c[i] = f(x[i]) }; for t { A(c, t) }
// It first marks every statement that could be hoisted. Then it unmarks those that depend on one
// that stays in the loop, up to a fixed point.
class Hoister {
 public:
  Hoister(const Stmt& stmt, const Layouts& layouts, const Facts& facts)
      : stmt_(stmt), body_(As<For>(stmt)->body) {
    const BufferSet pinned = AddressTaken(body_);
    bool certain = true;
    for (const Stmt& inner : body_) {
      Effects effects = Effects::Of(inner);
      const Buffer own = DeclaredBuffer(inner);
      const bool plain = !effects.checks && !effects.exits && !effects.opaque;
      const bool fits = As<Alloc>(inner) ? !own->is_slot && !pinned.contains(own)
                                         : !As<View>(inner) && !As<Repeat>(inner);
      goes_.push_back(plain && fits && (certain || IsSafe(inner, layouts, facts)));
      certain &= !effects.checks && !effects.exits;
      // Without opaque calls, all that is written through a slot is written through a view.
      effects.opaque = false;
      effects_.push_back(std::move(effects));
    }
  }

  Block Run() {
    while (DropSome()) continue;
    const For& loop = *As<For>(stmt_);
    Block before, rest;
    for (size_t k = 0; k < body_.size(); ++k) (goes_[k] ? before : rest).push_back(body_[k]);
    if (!HasLoop(before)) return {stmt_};
    before.push_back(WithBody(stmt_, std::move(rest)));
    return {MakeStmt(If{Lt(loop.begin, loop.end), std::move(before)}, stmt_->location)};
  }

 private:
  // Whether the statement could run even where an earlier check fails.
  static bool IsSafe(const Stmt& stmt, const Layouts& layouts, const Facts& facts) {
    if (As<Alloc>(stmt)) return DeclaredBuffer(stmt)->IsScalar();
    const For* loop = As<For>(stmt);
    if (!As<Store>(stmt) && !(loop && EndsSoon(*loop))) return false;
    return std::ranges::all_of(Accesses::Of({stmt}).list, [&](const Access& a) {
      if (a.buffer->IsScalar()) return true;
      Facts known = facts;
      for (const Expr& fact : a.facts.List()) known = known.With(fact);
      return !layouts.MayLackMemory(a.buffer) &&
             Prove(known, layouts.InBounds(a.buffer, a.indices));
    });
  }

  bool DropSome() {
    Effects staying;
    VarSet vars{As<For>(stmt_)->var};
    BufferSet declared_staying, declared_going;
    for (size_t k = 0; k < body_.size(); ++k) {
      if (const Buffer own = DeclaredBuffer(body_[k]))
        (goes_[k] ? declared_going : declared_staying).insert(own);
      if (goes_[k]) continue;
      staying.Add(effects_[k]);
      if (const Var var = DeclaredVar(body_[k])) vars.insert(var);
    }
    bool dropped = false;
    BufferSet seen;  // By the statements before this one that stay.
    for (size_t k = 0; k < body_.size(); ++k) {
      const Effects& effects = effects_[k];
      const BufferSet inner = Accesses::Of({body_[k]}).own_memory;
      auto varies = [&](const Buffer& b) {
        return declared_staying.contains(b) || staying.MayWrite(b);
      };
      auto is_shared = [&](const Buffer& b) {
        return seen.contains(b) || !(declared_going.contains(b) || inner.contains(b));
      };
      const Buffer own = DeclaredBuffer(body_[k]);
      if (goes_[k] &&
          ((own && varies(own)) || std::ranges::any_of(effects.mentions, varies) ||
           std::ranges::any_of(effects.writes, is_shared) ||
           std::ranges::any_of(effects.vars, [&](auto& v) { return vars.contains(v); }))) {
        goes_[k] = false;
        dropped = true;
      }
      if (!goes_[k]) seen.insert(effects.mentions.begin(), effects.mentions.end());
    }
    return dropped;
  }

  const Stmt& stmt_;
  const Block& body_;
  std::vector<Effects> effects_;
  std::vector<bool> goes_;
};

// Whether some loop in the body does the same in every iteration, as far as its text shows.
bool MayRepeatWork(const Stmt& stmt) {
  const For& loop = *As<For>(stmt);
  auto is_same = [&](const Stmt& s) {
    return HasLoop({s}) && !Effects::Of(s).vars.contains(loop.var);
  };
  return std::ranges::any_of(loop.body, [](const Stmt& s) { return As<Alloc>(s); }) &&
         std::ranges::any_of(loop.body, is_same) &&
         !Contains(loop.body, [](const Stmt& s) { return As<Call>(s) && EffectsOf(s).opaque; });
}

}  // namespace

void HoistLoops(Function& function, const Options&) {
  const Layouts layouts(function);
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function), [&](const Stmt& stmt, const Facts& facts) {
        return MayRepeatWork(stmt) ? Hoister(stmt, layouts, facts).Run() : Block{stmt};
      });
}

}  // namespace docc
