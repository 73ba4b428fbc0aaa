#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "compiler/ir/builder.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"
#include "compiler/ir/walk.h"

namespace docc {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr const char* kEveryStatement = R"(func all {
  param 0 n: index in 0 .. 100
  param 1 s: index
  param 2 alpha: f32
  param 3 a: f64[n, n]
  param 4 b: f64[n] strides [s] overlapping aliases (a)
  result total: f64[]
  result out: slot f64
  guard 2 <= n
  alloc t: f64[n] @3
  for i in 0 .. n - 1 parallel vector(4, 2) @1:7 {
    let x = (a[i, i + 1] - b[i]) * f64(alpha) / -1.5e-07
    check x != nan site 3 (i, n)
    if x < inf {
      t[i] = select(alpha < 0.1:f32, sqrt(x), x - (x - 1.0))
    } else {
      total[] sum= x
    }
  }
  scope 0 {
    repeat {
      exit 0
    }
  }
  view v: f64[2] aliases (t) = t + 1
  bind out = v + 0
  extern host(5) reads (total) to (out) fails opaque
  alloc c: f64[n, n]
  contract (p in 0 .. n, q in 0 .. n, k in 1 .. n) c[p, q] = product(total[], a[p, k], a[k, q]) scales_b by_columns vector(4, 1) @9 {
    c[p, q] = sqrt(c[p, q])
  }
  for g in 0 .. n grid vector(2) fills (t) {
    for l in 0 .. n lanes atomics (c) {
      c[0, l] add= 1.0
    }
  }
}
)";

TEST(Text, PrintsWhatItParsed) { EXPECT_EQ(Print(Parse(kEveryStatement)), kEveryStatement); }

TEST(Text, NamesThatClashOrAreKeywordsStayApart) {
  Builder builder("f");
  const Var first = MakeVar("for", Type::kF64), second = MakeVar("for", Type::kF64);
  const Buffer result = MakeBuffer("π", Type::kF64, 0);
  builder.AddParam({0, first});
  builder.AddParam({1, second});
  builder.AddResult(result);
  builder.Emit(Store{result, {}, Sub(Ref(first), Ref(second))});
  const std::string text = Print(builder.Finish());
  EXPECT_THAT(text, HasSubstr("v[] = for1 - for2"));
  EXPECT_EQ(Print(Parse(text)), text);
}

void ExpectRefused(const std::string& body, const std::string& message) {
  const std::string text = "func f {\n param 0 n: index\n param 1 a: f64[n]\n" + body + "\n}";
  EXPECT_THAT([&] { Parse(text); }, ThrowsMessage<InvalidInput>(HasSubstr(message))) << body;
}

TEST(Text, SaysWhereItIsMalformed) {
  ExpectRefused("a[0] = q", "line 4 of the IR: 'q' is not declared");
  ExpectRefused("a[0] = frob(1.0)", "'frob' is not an operation");
  ExpectRefused("a[0] = 1x", "'1x' is not a number");
  ExpectRefused("for i in 0 .. n {", "ends too early");
}

TEST(Verifier, RefusesWhatIsIllFormed) {
  ExpectRefused("a[0] = 1.0 + n", "add mixes f64 and index");
  ExpectRefused("a[0] = n", "another type");
  ExpectRefused("a[0, 0] = 1.0", "takes 1 subscripts");
  ExpectRefused("a[0] sub= 1.0", "not a reduction");
  ExpectRefused("for i in 0 .. n { }\n a[i] = 1.0", "i is not declared here");
  ExpectRefused("for i in 0 .. index(a[0]) { }", "reads memory");
  const std::string axes = "contract (i in 0 .. n, j in 0 .. n, k in 0 .. n) ";
  ExpectRefused(axes + "a[i] = product(1.0, 2.0, a[k]) {}", "not an element of an array");
  ExpectRefused(axes + "a[i] = product(a[j], a[k], a[k]) {}", "follows one of its axes");
  ExpectRefused("exit 1", "outside its scope");
  ExpectRefused("if n { }", "not a bool");
  ExpectRefused("view v: f64[n] = a + 0", "must alias its base");
}

constexpr const char* kCallee = R"(func fill {
  param 0 n: index
  param 1 x: f64[n]
  param 2 y: f64[n]
  result last: f64[]
  check 0 < n site 0
  y[0] = x[0]
  last[] = x[n - 1]
}

)";

std::string WithCaller(const std::string& call) {
  return kCallee + std::string("func f {\n  param 0 n: index\n  param 1 a: f64[n]\n") +
         "  param 2 b: f64[n]\n  param 3 c: f64[n] aliases (b)\n  result r: f64[]\n  " + call +
         "\n}\n";
}

TEST(Modules, PrintAsTheyWereParsed) {
  const std::string text = WithCaller("call fill(n) reads (a) writes (b) to (r) fails");
  EXPECT_EQ(Print(ParseModule(text)), text);
}

TEST(Modules, ACallMustFitItsCalleeAndDeclareItsEffects) {
  for (const auto& [call, message] : std::vector<std::pair<std::string, std::string>>{
           {"call fill(n) reads (a, b) to (r) fails", "more than the call declares"},
           {"call fill(n) reads (a) writes (b) to (r)", "more than the call declares"},
           {"call fill(n) reads (c) writes (b) to (r) fails", "may share memory"},
           {"call fill(1.0) reads (a) writes (b) to (r) fails", "another type"},
           {"call fill(n) writes (b) to (r) fails", "other parameters"},
           {"call fill(n) reads (a) writes (b) fails", "other results"},
           {"call fall(n)", "no such function"},
           {"call f(n) writes (a, b, c) to (r) fails", "it is the entry"}}) {
    EXPECT_THAT([&] { ParseModule(WithCaller(call)); },
                ThrowsMessage<InvalidInput>(HasSubstr(message)))
        << call;
  }
}

TEST(Text, TakesAnArrayWhoseNameStartsAStatement) {
  const std::string text = "func f {\n  param 0 call: f64[1]\n  call[0] = 1.0\n}\n";
  EXPECT_EQ(Print(Parse(text)), text);
}

TEST(Builder, FillsMarksAndForgetsWhatFollowsACheckpoint) {
  Builder builder("f");
  const Buffer r = MakeBuffer("r", Type::kIndex, 0);
  builder.AddResult(r);
  const Builder::Mark mark = builder.MarkHere();
  const Builder::Checkpoint saved = builder.Save();
  builder.Open(Bool(true));
  builder.Emit(Store{r, {}, Index(9)});
  builder.AddGuard(Bool(false));
  builder.Restore(saved);
  builder.Emit(Store{r, {}, Index(2)});
  builder.Enter(mark);
  builder.Emit(Store{r, {}, Index(1)});
  builder.Leave(mark);
  EXPECT_EQ(Print(builder.Finish()), "func f {\n  result r: index[]\n  r[] = 1\n  r[] = 2\n}\n");
}

TEST(Folding, LeavesWhatHoldsOnlyForFiniteReals) {
  const Expr x = Ref(MakeVar("x", Type::kF64)), zero = Number(Type::kF64, 0);
  EXPECT_EQ(Print(Mul(x, zero)), "x * 0.0");
  EXPECT_EQ(Print(Add(x, zero)), "x + 0.0");
  EXPECT_EQ(Print(Sub(x, x)), "x - x");
  EXPECT_EQ(Print(Eq(x, x)), "x == x");
  EXPECT_EQ(Print(Not(Lt(x, zero))), "not(x < 0.0)");
  EXPECT_EQ(Print(Apply(Op::kDiv, {x, Number(Type::kF64, 3)})), "x / 3.0");
  EXPECT_EQ(Print(Apply(Op::kDiv, {x, Number(Type::kF64, 4)})), "x * 0.25");
}

// Folding and intervals decide things from the operands' bounds. Neither may change a value.
TEST(Folding, AgreesWithEvaluationOnWrappingIntegers) {
  constexpr Op kOps[] = {Op::kAdd, Op::kSub, Op::kMul, Op::kFloorDiv, Op::kMod,
                         Op::kMin, Op::kMax, Op::kAnd, Op::kOr,       Op::kXor};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    const Type type = random() % 2 ? Type::kI8 : Type::kU8;
    Substitution values;
    // Builds one expression twice: on variables, and on the constants that they stand for.
    const std::function<std::pair<Expr, Expr>(int)> build = [&](int depth) {
      if (depth == 0) {
        const Expr value = IntConst(type, random() % 3 ? random() % 5 : random());
        const Interval full = FullRange(type);
        const Interval range{std::max(full.lo, value->range.lo - Wide(random() % 20)),
                             std::min(full.hi, value->range.hi + Wide(random() % 20))};
        const Var var = MakeVar("v", type, range);
        values[var] = value;
        return std::pair{random() % 4 ? Ref(var) : value, value};
      }
      const auto [a, x] = build(depth - 1);
      const auto [b, y] = build(random() % depth);
      if (random() % 6 == 0) return std::pair{Select(Lt(a, b), b, a), Select(Lt(x, y), y, x)};
      const Op op = kOps[random() % std::size(kOps)];
      return std::pair{Apply(op, {a, b}), Apply(op, {x, y})};
    };
    const auto [symbolic, value] = build(3);
    ASSERT_TRUE(symbolic->range.Contains(value->range)) << Print(symbolic);
    const Expr widened = Substitute(Cast(Type::kIndex, symbolic), values);
    ASSERT_EQ(AsInt(widened), AsInt(value)) << Print(symbolic);
  }
}

}  // namespace
}  // namespace docc
