#include "compiler/symbolic/prover.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "compiler/ir/printer.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/simplify.h"

namespace docc {
namespace {

Expr Symbol(const char* name) {
  return Ref(MakeVar(name, Type::kIndex, Interval{-1000000000, 1000000000}));
}

class ProverTest : public ::testing::Test {
 protected:
  const Expr n = Symbol("n"), m = Symbol("m"), i = Symbol("i"), j = Symbol("j");
  const Facts in_loop = Facts().With(Le(Index(0), i)).With(Lt(i, n));
};

TEST_F(ProverTest, ProvesTheBoundsOfCommonSubscripts) {
  auto in_bounds = [&](const Expr& at) { return Prove(in_loop, And(Le(Index(0), at), Lt(at, n))); };
  EXPECT_TRUE(in_bounds(Sub(Sub(n, i), Index(1))));
  EXPECT_TRUE(in_bounds(Apply(Op::kMod, {Add(i, j), n})));
  EXPECT_TRUE(in_bounds(Apply(Op::kFloorDiv, {i, Index(2)})));
  EXPECT_TRUE(in_bounds(Min(Add(i, Index(1)), Sub(n, Index(1)))));
  EXPECT_TRUE(in_bounds(Select(Eq(i, Index(0)), Sub(n, Index(1)), Sub(i, Index(1)))));
  EXPECT_FALSE(in_bounds(Add(i, Index(1))));
}

TEST_F(ProverTest, KnowsThatUnknownsAreIntegers) {
  EXPECT_TRUE(Refute({}, {Eq(Mul(Index(2), i), Add(Mul(Index(2), j), Index(1)))}));
  EXPECT_TRUE(Refute({}, {Lt(Index(0), Mul(Index(3), i)), Lt(Mul(Index(3), i), Index(3))}));
  EXPECT_FALSE(Refute({}, {Eq(Add(Mul(Index(3), i), Mul(Index(5), j)), Index(1))}));
}

TEST_F(ProverTest, ProvesNothingWithoutABudget) {
  const ProofBudget none(0);
  EXPECT_FALSE(Prove(in_loop, Le(i, n)));
}

TEST_F(ProverTest, FindsTheGuardThatMakesASubscriptSafe) {
  const Expr safe = Lt(Add(i, Index(1)), m);
  const auto guards = FindGuards(in_loop, safe, {{n->var, Index(10)}, {m->var, Index(11)}});
  ASSERT_TRUE(guards && guards->size() == 1);
  EXPECT_TRUE(Prove(in_loop.With(guards->at(0)), safe));
  EXPECT_TRUE(Prove(Facts().With(Lt(n, m)), guards->at(0))) << "it is narrower than it need be";
  EXPECT_FALSE(FindGuards(in_loop, safe, {{n->var, Index(10)}, {m->var, Index(10)}}));
}

TEST_F(ProverTest, WritesEqualSumsAlike) {
  EXPECT_EQ(Print(Canonical(Add(Sub(n, Index(1)), Add(Index(3), n)))), "2 * n + 2");
  EXPECT_EQ(ConstantDifference(Mul(Add(i, Index(1)), n), Add(n, Mul(n, i))), 0);
  EXPECT_EQ(Print(Slope(Add(Mul(i, n), j), i->var)), "n");
  EXPECT_EQ(Slope(Mul(i, i), i->var), nullptr);
}

// Random conditions on three variables, against trying every point of a small cube.
TEST(ProverProperty, ProofsGuardsAndSimplificationsHoldAtEveryPoint) {
  std::mt19937 random(7);
  auto small = [&] { return Index(static_cast<int>(random() % 7) - 3); };
  const std::vector<Expr> vars{Symbol("x"), Symbol("y"), Symbol("z")};
  const std::function<Expr(int)> term = [&](int depth) -> Expr {
    if (depth == 0) return Add(Mul(small(), vars[random() % 3]), small());
    const Expr a = term(depth - 1), b = term(0);
    const Expr options[] = {Add(a, b),
                            Sub(a, b),
                            Min(a, b),
                            Max(a, b),
                            Mul(a, b),
                            a,
                            Apply(Op::kMod, {a, b}),
                            Apply(Op::kMod, {a, small()}),
                            Apply(Op::kFloorDiv, {a, small()}),
                            Apply(Op::kAbs, {a}),
                            Select(Lt(a, small()), b, a)};
    return options[random() % std::size(options)];
  };
  auto condition = [&] {
    constexpr Op kTests[] = {Op::kLt, Op::kLe, Op::kLe, Op::kEq, Op::kNe};
    return Apply(kTests[random() % 5], {term(random() % 3), term(0)});
  };
  int proved = 0, guarded = 0;
  for (int round = 0; round < 1000; ++round) {
    Expr known = And(condition(), condition());
    for (const Expr& v : vars) known = And(known, And(Le(Index(-3), v), Le(v, Index(3))));
    const Facts facts = Facts().With(known);
    const Expr goal = random() % 3 ? condition() : Or(condition(), condition());
    const bool holds = Prove(facts, goal);
    const auto guards = FindGuards(facts, goal, {{vars[0]->var, small()}});
    const Expr simpler = Simplify(goal, facts);
    proved += holds;
    guarded += guards && !holds;
    for (int point = 0; point < 343; ++point) {
      const Substitution at{{vars[0]->var, Index(point % 7 - 3)},
                            {vars[1]->var, Index(point / 7 % 7 - 3)},
                            {vars[2]->var, Index(point / 49 - 3)}};
      auto is_true = [&](const Expr& e) { return IsTrue(Substitute(e, at)); };
      if (!is_true(known)) continue;
      const bool promised = holds || (guards && std::ranges::all_of(*guards, is_true));
      ASSERT_TRUE(!promised || is_true(goal)) << Print(Or(Not(known), goal));
      ASSERT_EQ(is_true(simpler), is_true(goal)) << Print(Or(Not(known), goal));
    }
  }
  EXPECT_GT(proved, 200);
  EXPECT_GT(guarded, 50);
}

}  // namespace
}  // namespace docc
