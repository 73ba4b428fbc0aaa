#include "compiler/analysis/extremes.h"

#include <algorithm>

#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

constexpr int kBudget = 200;
// An interval is worth using as a bound only if it is this narrow.
constexpr Interval kNarrow{-4096, 4096};
// The iterations of a loop whose length depends on data.
constexpr double kUnknownLength = 33;

Expr Widened(const Expr& index) { return Cast(Type::kF64, index); }

}  // namespace

Extremes::Extremes(const Block& block) {
  Walk(block, [&](const Stmt& stmt) {
    const Var var = As<For>(stmt) ? As<For>(stmt)->var : DeclaredVar(stmt);
    if (var) locals_.insert(var), declarations_[var] = stmt;
  });
}

Expr Extremes::Upper(const Expr& index) const {
  int budget = kBudget;
  const Expr found = Upper(index, budget);
  return found || index->range.hi > kNarrow.hi ? found : Index(index->range.hi);
}

// Replaces one varying term of the sum at a time by its bound. Inner variables go before outer
// ones, since their bounds may use outer ones, and those terms may then cancel.
Expr Extremes::Upper(const Expr& index, int& budget) const {
  auto varies = [&](const Expr& e) { return e->reads_memory || Uses(e, locals_); };
  if (!varies(index)) return index;
  Linear sum = Linear::Of(index);
  Expr atom;
  for (const auto& [each, factor] : sum.terms) {
    if (varies(each) && (!atom || (atom->var && (!each->var || each->var->id > atom->var->id))))
      atom = each;
  }
  if (!atom) return sum.ToExpr();
  if (--budget < 0) return nullptr;
  const int64_t factor = sum.terms[atom];
  sum.terms.erase(atom);
  auto with = [&](const Expr& value) -> Expr {
    return value ? Upper(Add(sum.ToExpr(), Mul(Index(factor), value)), budget) : nullptr;
  };
  const bool rises = factor > 0;
  const std::vector<Expr>& args = atom->args;
  Expr found;
  if (atom->var) {
    const Stmt& declaration = declarations_.at(atom->var);
    const For* loop = As<For>(declaration);
    if (!loop) found = with(As<Let>(declaration)->value);
    if (loop && HasModestBounds(*loop))
      found = with(rises ? Sub(loop->end, Index(1)) : loop->begin);
  } else if (atom->op == Op::kMin || atom->op == Op::kMax || atom->op == Op::kSelect) {
    const Expr a = with(args.end()[-2]), b = with(args.back());
    const bool either = atom->op == (rises ? Op::kMin : Op::kMax);
    found = a && b ? (either ? Min(a, b) : Max(a, b)) : !either ? nullptr : a ? a : b;
  } else if (rises && atom->op == Op::kFloorDiv && AsInt(args[1]) > 0) {
    if (const Expr top = Upper(args[0], budget)) found = with(FloorDiv(top, args[1]));
  }
  if (found || !kNarrow.Contains(atom->range)) return found;
  return with(Index(rises ? atom->range.hi : atom->range.lo));
}

Expr Extremes::UpperProduct(const std::vector<Expr>& extents) const {
  Expr product = Number(Type::kF64, 1);
  for (const Expr& extent : extents) {
    const Expr top = Upper(extent);
    if (!top) return nullptr;
    product = Mul(product, Widened(Max(top, Index(0))));
  }
  return product;
}

// An extent that depends on data, such as a slice's length, is bounded by a variable from outside
// the block, such as the length of the sliced array.
Expr Extremes::UpperSize(std::vector<Expr> shape) const {
  const ProofBudget budget(ProofBudget::kDefault);
  for (Expr& extent : shape) {
    if (Upper(extent)) continue;
    Facts facts;
    VarSet seen;
    for (std::vector<Expr> pending{extent}; !pending.empty();) {
      const Expr next = pending.back();
      pending.pop_back();
      Walk(next, [&](const Expr& e) {
        if (!e->var || e->type != Type::kIndex || !seen.insert(e->var).second) return;
        const Let* let = locals_.contains(e->var) ? As<Let>(declarations_.at(e->var)) : nullptr;
        if (!let) return;
        facts = facts.With(Eq(e, let->value));
        pending.push_back(let->value);
      });
    }
    const auto limit = std::ranges::find_if(seen, [&](const Var& var) {
      return !locals_.contains(var) && Prove(facts, Le(extent, Ref(var)));
    });
    if (limit != seen.end()) extent = Ref(*limit);
  }
  return UpperProduct(shape);
}

Expr Extremes::Volume(const Block& part) const {
  Expr most = Number(Type::kF64, 1);
  for (const Stmt& stmt : part) {
    Expr length = As<For>(stmt) ? UpperProduct(Lengths({As<For>(stmt)})) : Number(Type::kF64, 1);
    if (!length || As<Repeat>(stmt)) length = Real(kUnknownLength);
    ForEachBlock(stmt, [&](const Block& body) {
      const Expr inside = Mul(length, Volume(body));
      if (!Same(most, inside)) most = Max(most, inside);
    });
  }
  return most;
}

bool IsBrief(const Block& block, double iterations) {
  return std::ranges::all_of(block, [&](const Stmt& stmt) {
    const For* loop = As<For>(stmt);
    if (As<Repeat>(stmt)) return false;
    const double length = loop ? std::max<Wide>(Lengths({loop})[0]->range.hi, 1) : 1;
    bool brief = length <= iterations;
    ForEachBlock(stmt,
                 [&](const Block& body) { brief = brief && IsBrief(body, iterations / length); });
    return brief;
  });
}

std::vector<Expr> Lengths(const std::vector<const For*>& nest) {
  std::vector<Expr> lengths;
  for (const For* loop : nest) lengths.push_back(Canonical(Length(*loop)));
  return lengths;
}

}  // namespace docc
