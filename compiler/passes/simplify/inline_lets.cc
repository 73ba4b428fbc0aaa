#include "compiler/analysis/effects.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {
namespace {

constexpr int kMaxInlinedSize = 300;
// Each node of an index expression is a question for the prover, which large ones make costly.
constexpr int kMaxInlinedIndexSize = 48;
constexpr size_t kMaxWaiting = 200;

class Inliner {
 public:
  explicit Inliner(const Block& body) {
    Walk(body, [&](const Stmt& stmt) {
      ForEachNode(stmt, [&](const Expr& part) {
        if (part->var) ++uses_[part->var];
      });
    });
  }

  // `waiting` has the Lets that may be inlined here: they are used once or only read a scalar, and
  // no store since has changed what they read.
  Block Visit(const Block& block, Substitution waiting) {
    Block result;
    for (Stmt stmt : block) {
      // Bounds and extents may not read memory.
      const bool takes_loads = As<Let>(stmt) || As<Store>(stmt) || As<If>(stmt) || As<Check>(stmt);
      stmt = MapExprs(stmt, [&](const Expr& e) {
        return Rewrite(e, [&](const Expr& part) {
          const auto found = part->var ? waiting.find(part->var) : waiting.end();
          if (found == waiting.end() || (found->second->reads_memory && !takes_loads)) return part;
          if (--uses_[part->var] > 0) return found->second;
          inlined_.insert(part->var);
          return waiting.extract(found).mapped();
        });
      });
      const bool repeats = As<For>(stmt) || As<Repeat>(stmt) || As<Contract>(stmt);
      stmt = MapBlocks(
          stmt, [&](const Block& body) { return Visit(body, repeats ? Substitution{} : waiting); });
      if (const Let* let = As<Let>(stmt)) {
        const bool free = let->value->buffer && let->value->buffer->IsScalar();
        const int limit = let->var->type == Type::kIndex ? kMaxInlinedIndexSize : kMaxInlinedSize;
        if (free || (uses_[let->var] == 1 && let->value->size <= limit)) {
          waiting[let->var] = let->value;
        }
        if (waiting.size() > kMaxWaiting) waiting.erase(waiting.begin());
      } else if (!waiting.empty()) {
        const Effects effects = Effects::Of(stmt);
        std::erase_if(waiting, [&](const auto& entry) { return effects.Disturbs(entry.second); });
      }
      result.push_back(stmt);
    }
    std::erase_if(result,
                  [&](const Stmt& s) { return As<Let>(s) && inlined_.erase(As<Let>(s)->var); });
    return result;
  }

 private:
  std::map<Var, int, ById> uses_;
  VarSet inlined_;
};

}  // namespace

void InlineLets(Function& function, const Options&) {
  function.body = Inliner(function.body).Visit(function.body, {});
}

}  // namespace docc
