#include "compiler/symbolic/simplify.h"

#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

constexpr int kMaxCopiedSize = 24;
// A larger expression is arithmetic on data, and no subscript or bound. Proofs about it would fail.
constexpr int kMaxProvedSize = 64;

Expr SimplifyNode(const Expr& e, const Facts& facts) {
  if (e->args.empty() || e->op == Op::kLoad || e->args[0]->type != Type::kIndex) return e;
  const Expr &a = e->args[0], &b = e->args.back();
  if (e->size > kMaxProvedSize) return Canonical(e);
  switch (e->op) {
    case Op::kEq:
    case Op::kNe:
    case Op::kLt:
    case Op::kLe:
      return Prove(facts, e) ? Bool(true) : Prove(facts, Not(e)) ? Bool(false) : e;
    case Op::kMin:
    case Op::kMax:
      if (Prove(facts, Le(a, b))) return e->op == Op::kMin ? a : b;
      if (Prove(facts, Le(b, a))) return e->op == Op::kMin ? b : a;
      return e;
    case Op::kAbs:
      return Prove(facts, Le(Index(0), a)) ? a : e;
    case Op::kMod:
    case Op::kFloorDiv:
      if (!Prove(facts, And(Le(Index(0), a), Lt(a, b)))) return e;
      return e->op == Op::kMod ? a : Index(0);
    default:
      return Canonical(e);
  }
}

}  // namespace

bool IsWorthCopying(const Expr& value) {
  if (value->reads_memory) return false;
  const bool plain_test = Info(value->op).predicate && value->size == 3;
  return value->args.empty() || plain_test ||
         (value->size <= kMaxCopiedSize && !Contains(value, [](const Expr& part) {
            const bool divides = part->op == Op::kFloorDiv || part->op == Op::kMod;
            return IsFloat(part->type) || part->op == Op::kPow ||
                   (divides && !IsConst(part->args[1]));
          }));
}

Expr Simplify(const Expr& e, const Facts& facts) {
  std::map<Expr, Expr, ByStructure> chosen;  // One `min` or `max` may occur many times.
  return Rewrite(e, [&](const Expr& part) {
    if (part->op != Op::kMin && part->op != Op::kMax) return SimplifyNode(part, facts);
    Expr& known = chosen[part];
    return known ? known : known = SimplifyNode(part, facts);
  });
}

}  // namespace docc
