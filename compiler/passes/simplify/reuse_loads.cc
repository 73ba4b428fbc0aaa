#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {
namespace {

constexpr size_t kMaxRemembered = 64;

// Only the fields of containers and objects have fixed addresses. Loads from arrays stay where they
// are, since the loop passes look for them there.
bool IsField(const Expr& e) {
  return e->op == Op::kCast ? IsField(e->args[0]) : e->buffer && e->buffer->address;
}

// let n = used[a]; check(0 < n); let m = used[a]; check(0 < m)
//   =>   let n = used[a]; check(0 < n); check(0 < n)
// The facts about the first load then hold for the second.
class Reuser {
 public:
  Block Visit(const Block& block, std::vector<Let> known) {
    Block result;
    for (const Stmt& original : block) {
      const Stmt stmt = MapExprs(original, [&](const Expr& e) { return Substitute(e, earlier_); });
      if (const Let* let = As<Let>(stmt); let && IsField(let->value)) {
        auto is_same = [&](const Let& other) { return Same(other.value, let->value); };
        if (const auto found = std::ranges::find_if(known, is_same); found != known.end()) {
          earlier_[let->var] = Ref(found->var);
          continue;
        }
        if (known.size() == kMaxRemembered) known.erase(known.begin());
        known.push_back(*let);
      }
      const bool repeats = As<For>(stmt) || As<Repeat>(stmt) || As<Contract>(stmt);
      if (repeats) Forget(stmt, known);
      result.push_back(MapBlocks(stmt, [&](const Block& body) { return Visit(body, known); }));
      if (!repeats) Forget(stmt, known);
    }
    return result;
  }

 private:
  static void Forget(const Stmt& stmt, std::vector<Let>& known) {
    if (known.empty() || As<Let>(stmt)) return;
    const Effects effects = Effects::Of(stmt);
    std::erase_if(known, [&](const Let& let) { return effects.Disturbs(let.value); });
  }

  Substitution earlier_;
};

}  // namespace

void ReuseLoads(Function& function, const Options&) {
  function.body = Reuser().Visit(function.body, {});
}

}  // namespace docc
