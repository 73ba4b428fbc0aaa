#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/layouts.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// if c { t[i] = x }   =>   t[i] = select(c, x, t[i])
// A blend and a whole store are quicker than a masked one. Arguments keep their masks, as another
// thread of the program may be writing their other elements.
class Predicator {
 public:
  explicit Predicator(const Function& function) : layouts_(function) {
    Walk(function.body, [&](const Stmt& stmt) {
      if (As<Alloc>(stmt)) allocated_.insert(DeclaredBuffer(stmt));
    });
  }

  Block operator()(const Stmt& stmt, const Facts& facts) const {
    const For& loop = *As<For>(stmt);
    if (HasLoop(loop.body)) return {stmt};
    const VarSet lets = Accesses::Of(loop.body).vars;
    const Block body =
        MapStmts(loop.body, facts.Inside(loop), [&](const Stmt& inner, const Facts& known) {
          const If* branch = As<If>(inner);
          const bool by_data =
              branch && (branch->condition->reads_memory || Uses(branch->condition, lets));
          if (!by_data || !branch->else_body.empty() ||
              !Suits(branch->then_body, loop, lets, known))
            return Block{inner};
          BlockWriter out(inner->location);
          const Expr taken = out.Name("taken", branch->condition);
          for (const Stmt& each : branch->then_body) {
            const Store* store = As<Store>(each);
            if (!store) {
              out.Add(Block{each});
              continue;
            }
            out.Add(Store{store->buffer, store->indices,
                          Select(taken, store->value, Load(store->buffer, store->indices))});
          }
          return out.block();
        });
    return {body == loop.body ? stmt : WithBody(stmt, body)};
  }

 private:
  bool Suits(const Block& arm, const For& loop, const VarSet& lets, const Facts& facts) const {
    for (const Stmt& stmt : arm) {
      const Store* store = As<Store>(stmt);
      const bool own = store && !store->reduce && allocated_.contains(store->buffer) &&
                       Uses(store->indices, loop.var);
      if (!own && !(As<Let>(stmt) && DeclaredVar(stmt)->type != Type::kIndex)) return false;
    }
    return Cost(arm) <= kCostlyBody &&
           std::ranges::all_of(Accesses::Of(arm).list, [&](const Access& a) {
             auto is_regular = [&](const Expr& e) { return !e->reads_memory && !Uses(e, lets); };
             return std::ranges::all_of(a.indices, is_regular) &&
                    !layouts_.MayLackMemory(a.buffer) &&
                    Prove(facts, layouts_.InBounds(a.buffer, a.indices));
           });
  }

  Layouts layouts_;
  BufferSet allocated_;
};

}  // namespace

void PredicateStores(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), Predicator(function));
}

}  // namespace docc
