#include "compiler/ir/facts.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/simplify/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/symbolic/simplify.h"

namespace docc {
namespace {

// Each exit that is dropped nests the rest of its scope one level deeper. Passes take longer on
// deep nests, and clang refuses more than 256 levels.
constexpr int kMaxDroppedExits = 64;

int CountExits(const Block& block, int label) {
  int count = 0;
  Walk(block, [&](const Stmt& s) { count += As<Exit>(s) && As<Exit>(s)->label == label; });
  return count;
}

bool EndsWithExit(const Block& block, int label) {
  if (block.empty()) return false;
  if (const If* branch = As<If>(block.back())) {
    return NeverEnds(block) &&
           (EndsWithExit(branch->then_body, label) || EndsWithExit(branch->else_body, label));
  }
  return As<Exit>(block.back()) && As<Exit>(block.back())->label == label;
}

// For a block at the end of a scope: `if c { A; exit }; B` becomes `if c { A } else { B }`.
Block DropExits(const Block& block, int label) {
  Block result;
  for (auto at = block.begin(); at != block.end(); ++at) {
    if (As<Exit>(*at) && As<Exit>(*at)->label == label) break;
    const If* branch = As<If>(*at);
    if (branch) {
      const bool then_exits = EndsWithExit(branch->then_body, label);
      if (then_exits || EndsWithExit(branch->else_body, label) || at + 1 == block.end()) {
        If joined = *branch;
        Append(then_exits ? joined.else_body : joined.then_body, Block(at + 1, block.end()));
        result.push_back(MapBlocks(MakeStmt(std::move(joined), (*at)->location),
                                   [&](const Block& arm) { return DropExits(arm, label); }));
        break;
      }
    }
    result.push_back(*at);
  }
  return result;
}

// Whether simplification has left the product with an axis that is empty, of length 1, or unused.
// It is then no matrix product, and becomes plain loops.
bool HasLostAnAxis(const Contract& product, const Facts& facts) {
  const Var &row = product.row.var, &column = product.column.var, &inner = product.inner.var;
  return !Uses(product.a, row) || !Uses(product.a, inner) || !Uses(product.b, inner) ||
         !Uses(product.b, column) || std::ranges::any_of(product.Axes(), [&](const Axis& axis) {
           return Prove(facts, Le(axis.end, axis.begin)) ||
                  ConstantDifference(axis.end, axis.begin) == 1;
         });
}

class Simplifier {
 public:
  Block Visit(const Block& block, Facts facts) {
    Block result;
    for (const Stmt& original : block) {
      const Stmt stmt = MapExprs(
          original, [&](const Expr& e) { return Simplify(Substitute(e, values_), facts); });
      for (const Stmt& replacement : Visit(stmt, facts)) {
        result.push_back(replacement);
        facts = facts.After(replacement);
      }
      if (NeverEnds(result)) break;
    }
    return result;
  }

 private:
  Block Visit(const Stmt& stmt, const Facts& facts) {
    if (const Let* let = As<Let>(stmt); let && IsWorthCopying(let->value)) {
      values_[let->var] = let->value;
      return {};
    }
    if (const Check* check = As<Check>(stmt); check && Prove(facts, check->condition)) return {};
    if (const If* branch = As<If>(stmt); branch && IsConst(branch->condition)) {
      return Visit(IsTrue(branch->condition) ? branch->then_body : branch->else_body, facts);
    }
    if (const For* loop = As<For>(stmt)) {
      if (Prove(facts, Le(loop->end, loop->begin))) return {};
      if (ConstantDifference(loop->end, loop->begin) == 1) {
        values_[loop->var] = loop->begin;
        return Visit(loop->body, facts);
      }
    }
    if (const Contract* product = As<Contract>(stmt); product && HasLostAnAxis(*product, facts))
      return Visit(product->loops, facts);
    const Stmt updated = MapBlocks(
        stmt, facts, [&](const Block& body, const Facts& inside) { return Visit(body, inside); });

    if (const If* branch = As<If>(updated); branch && branch->then_body.empty()) {
      return {MakeStmt(If{Not(branch->condition), branch->else_body}, stmt->location)};
    }
    if (const Scope* scope = As<Scope>(updated)) {
      const int label = scope->label;
      if (CountExits(scope->body, label) > kMaxDroppedExits) return {updated};
      const Block body = DropExits(scope->body, label);
      return CountExits(body, label) ? Block{MakeStmt(Scope{label, body}, stmt->location)} : body;
    }
    return {updated};
  }

  Substitution values_;
};

}  // namespace

void SimplifyControl(Function& function, const Options&) {
  function.body = Simplifier().Visit(function.body, Facts::AtEntry(function));
}

}  // namespace docc
