#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// Computes before a loop what every iteration would compute alike. The C compiler cannot, where
// it must assume that a store may change a load.
class Hoister {
 public:
  explicit Hoister(const Stmt& stmt)
      : stmt_(stmt), effects_(Effects::Of(stmt)), accesses_(Accesses::Of({stmt})) {}

  Block Run(const Facts& facts) {
    const For& loop = *As<For>(stmt_);
    Block body;
    // Up to the first check or exit, a statement runs whenever the loop does.
    bool certain = true;
    for (const Stmt& inner : loop.body) {
      const Let* let = As<Let>(inner);
      if (certain && let && IsInvariant(let->value)) {
        accesses_.vars.erase(let->var);
        hoisted_.push_back(inner);
      } else if (certain && (let || As<Store>(inner) || As<If>(inner))) {
        body.push_back(MapExprs(inner, [&](const Expr& e) { return Extract(e); }));
      } else {
        body.push_back(inner);
      }
      const Effects effects = Effects::Of(inner);
      certain &= !effects.checks && !effects.exits && !effects.opaque;
    }
    if (hoisted_.empty()) return {stmt_};
    hoisted_.push_back(WithBody(stmt_, std::move(body)));
    const Expr runs = Lt(loop.begin, loop.end);
    return Prove(facts, runs) ? hoisted_ : Block{MakeStmt(If{runs, hoisted_}, stmt_->location)};
  }

 private:
  bool IsInvariant(const Expr& e) const {
    return !Uses(e, accesses_.vars) && !effects_.Disturbs(e) && !Contains(e, [&](const Expr& part) {
      return part->buffer && (accesses_.own_memory.contains(part->buffer) ||
                              accesses_.views.contains(part->buffer));
    });
  }

  Expr Extract(const Expr& e) {
    if (IsInvariant(e) && (e->reads_memory ? Cost(e) > 0 : IsFloat(e->type) && Cost(e) > 4)) {
      Expr& name = names_[e];
      if (!name) {
        name = Ref(MakeVar(e->buffer ? e->buffer->name : "fixed", e->type, e->range));
        hoisted_.push_back(MakeStmt(Let{name->var, e}, stmt_->location));
      }
      return name;
    }
    std::vector<Expr> args;
    for (const Expr& arg : e->args) args.push_back(Extract(arg));
    return WithArgs(e, std::move(args));
  }

  const Stmt& stmt_;
  Effects effects_;
  Accesses accesses_;
  std::map<Expr, Expr, ByStructure> names_;
  Block hoisted_;
};

Block Visit(const Block& block, const Facts& start, bool must_stay_bare) {
  return MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) -> Block {
    const For* loop = As<For>(stmt);
    const Stmt updated = MapBlocks(stmt, facts, [&](const Block& body, const Facts& inside) {
      return Visit(body, inside, loop && loop->cpu().parallel_inner);
    });
    return loop && !must_stay_bare ? Hoister(updated).Run(facts) : Block{updated};
  });
}

}  // namespace

void HoistInvariants(Function& function, const Options&) {
  function.body = Visit(function.body, Facts::AtEntry(function), false);
}

}  // namespace docc
