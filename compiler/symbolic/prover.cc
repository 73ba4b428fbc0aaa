#include "compiler/symbolic/prover.h"

#include <algorithm>
#include <deque>
#include <span>
#include <unordered_map>
#include <utility>

#include "compiler/symbolic/elimination.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

thread_local int64_t proof_budget = ProofBudget::kDefault;

constexpr int kMaxSplits = 6;
// The nodes from which an equation counts as a variable's definition; see Defined(). A shorter one
// may be a guard between parameters, and is cheap to include.
constexpr int kLeastDefinition = 8;
constexpr size_t kMaxFacts = 64;
// A larger fact is about arithmetic on data, and every proof would spend time on reading it.
constexpr int kMaxFactSize = 128;
// How far a fact may be from the question, in facts that share a variable with the next. In a long
// chain of assignments, each is related to all the earlier ones.
constexpr int kMaxDistance = 8;
// The `min`, `max`, `abs` and `select` that one proof looks into, nearest first. A subscript has a
// few. Integer arithmetic on data may have thousands in a chain, about which nothing can be proved.
constexpr size_t kMaxPiecewise = 12;
// Larger bounds only say that a value fits its type, and would overflow the elimination.
constexpr Interval kUsefulBounds{-(1 << 20), 1 << 20};

// A conjunction of linear constraints over atoms, and of disjunctions not yet split.
class Problem {
 public:
  struct Choice {
    Expr first, second;
    bool traced;
  };

  // What cannot be expressed is left out, which only makes refutation harder.
  void Assert(const Expr& e, bool traced) {
    if (IsTrue(e)) return;
    if (IsFalse(e)) return Constrain(Index(-1), Index(0), 0, false, traced);
    const bool negated = e->op == Op::kNot;
    const Expr& core = negated ? e->args[0] : e;
    if (core->op == Op::kAnd || core->op == Op::kOr) {
      const Expr a = negated ? Not(core->args[0]) : core->args[0];
      const Expr b = negated ? Not(core->args[1]) : core->args[1];
      if ((core->op == Op::kOr) != negated) return choices_.push_back({a, b, traced});
      Assert(a, traced);
      return Assert(b, traced);
    }
    const bool comparison = e->op >= Op::kEq && e->op <= Op::kLe;
    if (!comparison || IsFloat(e->args[0]->type) || e->args[0]->type == Type::kU64) {
      return Constrain(Cast(Type::kIndex, core), Index(!negated), 0, true, traced);
    }
    const Expr a = Cast(Type::kIndex, e->args[0]), b = Cast(Type::kIndex, e->args[1]);
    if (e->op == Op::kNe) return choices_.push_back({Lt(a, b), Lt(b, a), traced});
    Constrain(b, a, e->op == Op::kLt, e->op == Op::kEq, traced);
  }

  bool IsFull() const { return piecewise_ >= kMaxPiecewise; }

  // Eliminates every atom for which `keep` is false.
  Elimination Project(const std::function<bool(const Expr&)>& keep, std::vector<Constraint>& system,
                      int64_t& budget) const {
    std::vector<bool> kept;
    for (const Expr& atom : atoms_) kept.push_back(keep(atom));
    system = system_;
    for (Constraint& c : system) c.coefficients.resize(atoms_.size());
    return Eliminate(system, kept, budget);
  }

  Expr ToExpr(const Constraint& c) const {
    Linear sum{.constant = c.constant};
    for (size_t i = 0; i < atoms_.size(); ++i) {
      if (c.coefficients[i]) sum.terms[atoms_[i]] = c.coefficients[i];
    }
    return sum.ToExpr();
  }

  // Whether `holds` on both sides of the next disjunction.
  bool BothCases(const std::function<bool(const Problem&)>& holds) const {
    if (choices_.empty()) return false;
    const Choice& choice = choices_.front();
    return std::ranges::all_of(std::vector{choice.first, choice.second}, [&](const Expr& side) {
      Problem narrowed = *this;
      narrowed.choices_.pop_front();
      narrowed.Assert(side, choice.traced);
      return holds(narrowed);
    });
  }

 private:
  // a - b - gap >= 0, or == 0
  void Constrain(const Expr& a, const Expr& b, int64_t gap, bool equality, bool traced) {
    const Linear left = Linear::Of(a), right = Linear::Of(b);
    const Wide constant = Wide{left.constant} - right.constant - gap;
    if (!FullRange(Type::kI64).Contains({2 * constant, 2 * constant})) return;
    Constraint c{{}, static_cast<int64_t>(constant), equality, traced};
    for (const auto& [side, sign] : {std::pair{&left, 1}, std::pair{&right, -1}}) {
      for (const auto& [atom, n] : side->terms) {
        if (std::abs(n) > int64_t{1} << 60) return;
        const size_t column = Column(atom);
        c.coefficients.resize(std::max(c.coefficients.size(), column + 1));
        c.coefficients[column] += sign * n;
      }
    }
    system_.push_back(std::move(c));
  }

  size_t Column(const Expr& atom) {
    for (size_t i = 0; i < atoms_.size(); ++i) {
      if (Same(atoms_[i], atom)) return i;
    }
    const size_t column = atoms_.size();
    atoms_.push_back(atom);
    Describe(atom);
    return column;
  }

  void AtLeast(const Expr& a, const Expr& b) { Constrain(a, b, 0, false, false); }

  // Adds what follows from the meaning of an atom.
  void Describe(const Expr& atom) {
    const auto [lo, hi] = atom->range;
    if (kUsefulBounds.Contains({lo, lo})) AtLeast(atom, Index(lo));
    if (kUsefulBounds.Contains({hi, hi})) AtLeast(Index(hi), atom);
    if (atom->args.empty()) return;
    const Expr &a = atom->args[0], &b = atom->args.back();
    const Op op = atom->op;
    const bool is_piecewise =
        op == Op::kMin || op == Op::kMax || op == Op::kAbs || op == Op::kSelect;
    if (is_piecewise && ++piecewise_ > kMaxPiecewise) return;
    switch (atom->op) {
      case Op::kMin:
      case Op::kMax:
        for (const Expr& arg : atom->args) {
          atom->op == Op::kMin ? AtLeast(arg, atom) : AtLeast(atom, arg);
        }
        return choices_.push_back({Eq(atom, a), Eq(atom, b)});
      case Op::kAbs:
        AtLeast(atom, a);
        AtLeast(Add(atom, a), Index(0));
        return choices_.push_back({Eq(atom, a), Eq(Add(atom, a), Index(0))});
      case Op::kSelect:
        return choices_.push_back({And(a, Eq(atom, atom->args[1])), And(Not(a), Eq(atom, b))});
      case Op::kFloorDiv:
        if (AsInt(b) > 0) {
          AtLeast(a, Mul(b, atom));
          Constrain(Add(Mul(b, atom), b), a, 1, false, false);
        } else if (a->range.lo >= 0 && b->range.lo >= 0) {
          AtLeast(a, atom);
        }
        return;
      case Op::kMod:
        if (AsInt(b) > 0) {
          Constrain(a, Add(Mul(b, Apply(Op::kFloorDiv, atom->args)), atom), 0, true, false);
        }
        return choices_.push_back({And(Le(Index(0), atom), Lt(atom, b)), Le(b, Index(0))});
      default:
        return;
    }
  }

  std::vector<Expr> atoms_;
  std::vector<Constraint> system_;
  std::deque<Choice> choices_;
  size_t piecewise_ = 0;
};

using Vars = std::vector<const VarNode*>;

// Appends the variables of `e` that the list does not have.
void AddVars(const Expr& e, Vars& vars) {
  if (e->var && !std::ranges::count(vars, e->var.get())) vars.push_back(e->var.get());
  for (const Expr& arg : e->args) AddVars(arg, vars);
}

// Proofs that follow each other have nearly the same facts, so their variables are remembered.
const Vars& VarsOf(const Expr& fact) {
  constexpr size_t kMaxRemembered = 1024;
  thread_local std::unordered_map<Expr, Vars> remembered;
  if (remembered.size() == kMaxRemembered) remembered.clear();
  const auto [entry, is_new] = remembered.try_emplace(fact);
  if (is_new) AddVars(fact, entry->second);
  return entry->second;
}

// The variable that the fact defines, as that of a Let does, or null. A definition does not
// constrain older variables, so a proof needs it only if it needs the defined one.
const VarNode* Defined(const Expr& fact, std::span<const VarNode* const> vars) {
  if (fact->op != Op::kEq || !fact->args[0]->var || fact->args[1]->size < kLeastDefinition)
    return nullptr;
  const VarNode* var = fact->args[0]->var.get();
  return std::ranges::max(vars, {}, &VarNode::id) == var ? var : nullptr;
}

// Whether the fact is a test that the prover cannot look into, such as one for overflow. It helps
// only where the question has that very test.
bool IsOpaque(const Expr& fact) {
  const Op op = (fact->op == Op::kNot ? fact->args[0] : fact)->op;
  return op == Op::kAddOverflows || op == Op::kSubOverflows || op == Op::kMulOverflows;
}

// The conditions, and the facts that share variables with them, nearest first.
Problem Pose(const Facts& facts, const std::vector<Expr>& conditions) {
  Problem problem;
  Vars mentioned;
  auto add = [&](const Expr& e, bool traced) {
    problem.Assert(e, traced);
    AddVars(e, mentioned);
  };
  for (const Expr& condition : conditions) add(condition, true);

  // The variables of fact k are those of `vars` from starts[k] to starts[k + 1].
  std::vector<Expr> rest = facts.List();
  Vars vars;
  std::vector<size_t> starts{0};
  Vars tested;  // The variables of the facts that are not definitions.
  for (Expr& fact : rest) {
    if (IsOpaque(fact)) {
      const Expr& test = fact->op == Op::kNot ? fact->args[0] : fact;
      auto is_test = [&](const Expr& part) { return Same(part, test); };
      if (std::ranges::any_of(conditions, [&](auto& e) { return Contains(e, is_test); }))
        problem.Assert(fact, false);
      fact = nullptr;
    }
    if (fact && fact->size > kMaxFactSize) fact = nullptr;
    if (fact) std::ranges::copy(VarsOf(fact), std::back_inserter(vars));
    const std::span own(vars.begin() + starts.back(), vars.end());
    if (fact && !Defined(fact, own)) tested.insert(tested.end(), own.begin(), own.end());
    starts.push_back(vars.size());
  }
  size_t count = 0, searched = 0;
  for (int distance = 0; distance < kMaxDistance; ++distance) {
    const Vars wanted(mentioned.begin() + searched, mentioned.end());
    if (distance && wanted.empty()) break;
    searched = mentioned.size();
    for (size_t k = 0; k < rest.size() && count < kMaxFacts; ++k) {
      const std::span own(vars.begin() + starts[k], vars.begin() + starts[k + 1]);
      if (!rest[k]) continue;
      bool related = std::ranges::find_first_of(own, wanted) != own.end();
      if (const VarNode* var = related ? Defined(rest[k], own) : nullptr)
        related = !problem.IsFull() &&
                  (std::ranges::count(wanted, var) || std::ranges::count(tested, var));
      if (!related && !IsFalse(rest[k])) continue;
      add(std::exchange(rest[k], nullptr), false);
      ++count;
    }
  }
  return problem;
}

bool Infeasible(const Problem& problem, int splits, int64_t& budget) {
  std::vector<Constraint> system;
  const Elimination outcome = problem.Project([](const Expr&) { return false; }, system, budget);
  if (outcome != Elimination::kProjected) return outcome == Elimination::kInfeasible;
  return splits > 0 && problem.BothCases([&](const Problem& narrowed) {
    return Infeasible(narrowed, splits - 1, budget);
  });
}

bool DependsOnlyOn(const Expr& e, const Substitution& example) {
  return !e->reads_memory &&
         !Contains(e, [&](const Expr& part) { return part->var && !example.contains(part->var); });
}

// Whether `index` can be computed for any parameters without overflow.
bool IsSafe(const Expr& index) {
  return !Contains(index, [](const Expr& part) {
    const Interval full = FullRange(Type::kIndex);
    return part->type == Type::kIndex && !part->args.empty() &&
           (part->range.lo == full.lo || part->range.hi == full.hi);
  });
}

// Adds guards under which the problem has no solution. Projected onto the parameters, the problem
// gives constraints that every solution meets. If the example violates one, its negation is a
// guard.
bool Exclude(const Problem& problem, const Substitution& example, int splits, int64_t& budget,
             std::vector<Expr>& guards) {
  if (Infeasible(problem, 0, budget)) return true;
  std::vector<Constraint> system;
  auto is_parameter = [&](const Expr& atom) { return DependsOnlyOn(atom, example); };
  if (problem.Project(is_parameter, system, budget) != Elimination::kProjected) return false;
  for (const Constraint& c : system) {
    const Expr guard = Lt(problem.ToExpr(c), Index(0));
    if (c.traced && IsSafe(guard) && IsTrue(Substitute(guard, example))) {
      guards.push_back(guard);
      return true;
    }
  }
  return splits > 0 && problem.BothCases([&](const Problem& narrowed) {
    return Exclude(narrowed, example, splits - 1, budget, guards);
  });
}

bool AddGuards(const Facts& facts, const Expr& condition, const Substitution& example,
               std::vector<Expr>& guards) {
  if (condition->op == Op::kAnd) {
    return AddGuards(facts, condition->args[0], example, guards) &&
           AddGuards(facts, condition->args[1], example, guards);
  }
  if (Prove(facts, condition)) return true;
  if (DependsOnlyOn(condition, example) && IsSafe(condition)) {
    guards.push_back(condition);
    return IsTrue(Substitute(condition, example));
  }
  int64_t budget = proof_budget;
  return Exclude(Pose(facts, {Not(condition)}), example, kMaxSplits, budget, guards);
}

}  // namespace

ProofBudget::ProofBudget(int64_t budget) : previous_(proof_budget) { proof_budget = budget; }

ProofBudget::~ProofBudget() { proof_budget = previous_; }

bool Refute(const Facts& facts, const std::vector<Expr>& conditions) {
  if (std::ranges::any_of(conditions, IsFalse)) return true;
  int64_t budget = proof_budget;
  return Infeasible(Pose(facts, conditions), kMaxSplits, budget);
}

bool Prove(const Facts& facts, const Expr& condition) {
  if (IsTrue(condition)) return true;
  if (condition->op == Op::kAnd) {
    return Prove(facts, condition->args[0]) && Prove(facts, condition->args[1]);
  }
  return !IsFalse(condition) && Refute(facts, {Not(condition)});
}

bool ProveEqual(const Facts& facts, const Expr& a, const Expr& b) {
  if (const auto difference = ConstantDifference(a, b)) return *difference == 0;
  return Prove(facts, Eq(a, b));
}

std::optional<std::vector<Expr>> FindGuards(const Facts& facts, const Expr& condition,
                                            const Substitution& example) {
  std::vector<Expr> guards;
  if (!AddGuards(facts, condition, example, guards)) return std::nullopt;
  return guards;
}

}  // namespace docc
