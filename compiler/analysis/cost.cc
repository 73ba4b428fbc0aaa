#include "compiler/analysis/cost.h"

#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/ir/shortcuts.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr int kMaxFormulaSize = 40;

Expr Longer(const Expr& a, const Expr& b) {
  if (IsConst(a) && IsConst(b)) return Real(std::max(a->real, b->real));
  return IsConst(a) ? b : IsConst(b) ? a : Apply(Op::kPickMax, {a, b});
}

int OwnCycles(const Block& block) {
  int cycles = 0;
  for (const Stmt& stmt : block) {
    ForEachExpr(stmt, [&](const Expr& e) { cycles += Cost(e); });
    cycles += As<Store>(stmt) != nullptr;
  }
  return cycles;
}

class Estimator {
 public:
  explicit Estimator(bool in_cycles) : in_cycles_(in_cycles) {}

  Expr Of(const Block& block) {
    Expr total = Real(-0.0);
    for (const Stmt& stmt : block) {
      if (const Let* let = As<Let>(stmt)) Learn(*let);
      if (const For* loop = As<For>(stmt)) {
        total = Add(total, Mul(Trips(*loop), PerIteration(*loop)));
      } else if (const If* branch = As<If>(stmt)) {
        total = Add(total, Longer(Of(branch->then_body), Of(branch->else_body)));
      } else {
        const double repeats = As<Repeat>(stmt) ? kGuessedTrips : 1;
        ForEachBlock(stmt, [&](const Block& b) { total = Add(total, Mul(Real(repeats), Of(b))); });
      }
    }
    return Add(total, Real(in_cycles_ ? OwnCycles(block) : OwnArithmetic(block)));
  }

 private:
  void Learn(const Let& let) {
    const Expr& value = let.value;
    if (value->type == Type::kIndex && !value->reads_memory && !Uses(value, unknown_)) {
      const Expr known = Substitute(value, middles_);
      if (known->size <= kMaxFormulaSize) return void(middles_[let.var] = known);
    }
    unknown_.insert(let.var);
  }

  // The estimate for the loop's middle iteration, which is the average one in a triangular nest.
  Expr PerIteration(const For& loop) {
    if (IsKnown(loop)) {
      const Expr half = Apply(Op::kFloorDiv, {Length(loop), Index(2)});
      middles_[loop.var] = Substitute(Add(loop.begin, half), middles_);
    } else {
      unknown_.insert(loop.var);
    }
    if (!in_cycles_) return Of(loop.body);
    // Vector code rarely gains its full width, as memory holds it back.
    const double speedup = std::max(1.0, 0.75 * loop.VectorWidth());
    return Mul(Add(Of(loop.body), Real(1)), Real(1 / speedup));
  }

  bool IsKnown(const For& loop) const {
    return !Uses(loop.begin, unknown_) && !Uses(loop.end, unknown_);
  }

  Expr Trips(const For& loop) const {
    if (!IsKnown(loop)) return Real(kGuessedTrips);
    return Cast(Type::kF64, Max(Substitute(Length(loop), middles_), Index(0)));
  }

  const bool in_cycles_;
  VarSet unknown_;
  Substitution middles_;
};

}  // namespace

int OwnCost(const Expr& e) {
  if (e->op == Op::kLoad) return e->buffer->rank > 0;
  if (HasShortcut(e)) return Info(Op::kSqrt).cost + Info(Op::kDiv).cost;
  const bool divides = e->op == Op::kFloorDiv || e->op == Op::kMod;
  if (divides && IsConst(e->args[1])) return 4;
  if (e->op == Op::kPow && !IsFloat(e->type)) return 16;
  const bool sum = e->op == Op::kAdd || e->op == Op::kSub || e->op == Op::kMul;
  return sum && e->type == Type::kIndex ? 0 : Info(e->op).cost;
}

int Cost(const Expr& e) {
  int cost = OwnCost(e);
  for (const Expr& arg : e->args) cost += Cost(arg);
  return cost;
}

int Cost(const Block& block) {
  int cost = 0;
  Walk(block,
       [&](const Stmt& stmt) { ForEachExpr(stmt, [&](const Expr& e) { cost += Cost(e); }); });
  return cost;
}

int SharedCost(const std::vector<Expr>& values) {
  std::set<Expr, ByStructure> seen;
  int cost = 0;
  const std::function<void(const Expr&)> visit = [&](const Expr& e) {
    if (!seen.insert(e).second) return;
    cost += OwnCost(e);
    for (const Expr& arg : e->args) visit(arg);
  };
  for (const Expr& value : values) visit(Rewrite(value, Canonical));
  return cost;
}

int CodeSize(const Block& block) {
  int size = 0;
  Walk(block, [&](const Stmt& stmt) {
    size += !As<Let>(stmt);
    ForEachNode(stmt, [&](const Expr& part) { size += OwnCost(part) > 0; });
  });
  return size;
}

bool EndsSoon(const For& loop) {
  if (HasLoop(loop.body)) return false;
  if (MaxLength(loop) <= kStretch) return true;
  return std::ranges::any_of(Accesses::Of(loop.body).list, [&](const Access& access) {
    return std::ranges::any_of(access.indices, [&](const Expr& index) {
      const Expr slope = Slope(index, loop.var);
      return slope && AsInt(slope) != 0;
    });
  });
}

Expr Work(const Block& block) { return Estimator(true).Of(block); }

Expr Arithmetic(const Block& block) { return Estimator(false).Of(block); }

int OwnArithmetic(const Block& block) {
  std::set<Expr, ByStructure> seen;
  int count = 0;
  auto is_data = [](Type type) { return type != Type::kIndex && type != Type::kBool; };
  const std::function<void(const Expr&)> visit = [&](const Expr& e) {
    if (e->buffer || !seen.insert(e).second) return;
    if (e->op > Op::kNeg && is_data(e->type)) count += e->op == Op::kFma ? 2 : 1;
    std::ranges::for_each(e->args, visit);
  };
  for (const Stmt& stmt : block) {
    const Store* store = As<Store>(stmt);
    if (As<Let>(stmt) || As<If>(stmt)) ForEachExpr(stmt, visit);
    if (!store) continue;
    visit(store->value);
    count += store->reduce && is_data(store->buffer->type);
    // What follows may read what this has written.
    seen.clear();
  }
  return count;
}

Expr Count(const Expr& estimate, int64_t least, int64_t most) {
  const Expr within =
      Apply(Op::kPickMin, {Real(most), Apply(Op::kPickMax, {Real(least), estimate})});
  return Max(Min(Cast(Type::kIndex, within), Index(most)), Index(least));
}

}  // namespace docc
