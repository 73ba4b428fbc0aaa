#include "compiler/analysis/dependence.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"

namespace docc {
namespace {

Function WithBodyText(const std::string& body) {
  return Parse(
      "func f {\n param 0 n: index in 0 .. 1000\n param 1 a: f64[n, n]\n param 2 b: f64[n, n]\n"
      " param 3 alias: f64[n] aliases (a)\n param 4 at: index[n]\n"
      " param 5 same: f64[n] strides [0] overlapping\n result s: f64[]\n" +
      body + "\n}");
}

bool Parallel(const std::string& body) {
  return IsParallel(WithBodyText("for i in 1 .. n {" + body + "}").body[0], {});
}

TEST(IsParallel, AcceptsIndependentIterations) {
  EXPECT_TRUE(Parallel("a[i, 0] = a[i, 0] + b[i - 1, 0]"));
  EXPECT_TRUE(Parallel("a[i, 0] = a[i - 1, 1] + a[0, 0]"));
  EXPECT_TRUE(Parallel("a[2 * i, 0] = a[2 * i - 1, 0]"));
  EXPECT_TRUE(Parallel("for j in 0 .. i { a[i, j] = a[j, i] }"));
  EXPECT_TRUE(Parallel("s[] add= a[i, 0]"));
  EXPECT_TRUE(Parallel("alloc t: f64[n]  t[0] = a[i, 0]  b[i, 0] = t[0]"));
  EXPECT_TRUE(Parallel("a[i, at[i]] = 1.0"));
}

TEST(IsParallel, RefusesCarriedAndUnknownDependences) {
  EXPECT_FALSE(Parallel("a[i, 0] = a[i - 1, 0]"));
  EXPECT_FALSE(Parallel("a[i, 0] = a[n - i, 0]"));
  EXPECT_FALSE(Parallel("a[at[i], 0] add= 1.0"));
  EXPECT_FALSE(Parallel("let k = at[i]  a[k, 0] = 1.0"));
  EXPECT_FALSE(Parallel("a[i, 0] = alias[i]"));
  EXPECT_FALSE(Parallel("same[i] = 1.0"));
  EXPECT_FALSE(Parallel("s[] add= a[i, 0]  b[i, 0] = s[]"));
  EXPECT_FALSE(Parallel("s[] add= a[i, 0]  s[] mul= 2.0"));
  EXPECT_FALSE(Parallel("s[] = a[i, 0]"));
}

// One access, as it happens.
struct Event {
  std::vector<int64_t> counters;
  std::vector<int64_t> element;  // The buffer, then the subscripts.
  bool writes;
  int position;  // In the text.
};

class Enumerator {
 public:
  std::vector<Event> Run(const Function& function, int n) {
    values_[function.params[0].var] = Index(n);
    Visit(function.body);
    return std::move(events_);
  }

 private:
  int64_t Value(const Expr& e) const { return *AsInt(Substitute(e, values_)); }

  void Record(const Buffer& buffer, const std::vector<Expr>& indices, bool writes, int position) {
    events_.push_back({counters_, {buffer->id}, writes, position});
    for (const Expr& index : indices) events_.back().element.push_back(Value(index));
  }

  void Visit(const Block& block) {
    for (const Stmt& stmt : block) {
      if (const For* loop = As<For>(stmt)) {
        for (int64_t i = Value(loop->begin); i < Value(loop->end); ++i) {
          values_[loop->var] = Index(i);
          counters_.push_back(i);
          Visit(loop->body);
          counters_.pop_back();
        }
      } else if (const If* branch = As<If>(stmt)) {
        Visit(Value(branch->condition) ? branch->then_body : branch->else_body);
      } else {
        const Store& store = *As<Store>(stmt);
        Record(store.value->buffer, store.value->args, false, 2 * stmt->location.line);
        Record(store.buffer, store.indices, true, 2 * stmt->location.line + 1);
      }
    }
  }

  Substitution values_;
  std::vector<int64_t> counters_;
  std::vector<Event> events_;
};

bool AnyPair(const std::vector<Event>& events, bool (*related)(const Event&, const Event&)) {
  return std::ranges::any_of(events, [&](const Event& a) {
    return std::ranges::any_of(events, [&](const Event& b) {
      return (a.writes || b.writes) && a.element == b.element && related(a, b);
    });
  });
}

class RandomNest {
 public:
  explicit RandomNest(int seed) : random_(seed) {}

  std::string Text(int depth, bool rectangular) {
    std::string text = "for i in " + Pick({"0", "1"}) + " .. " + Pick({"n", "n - 1", "4"}) + " {";
    if (depth == 2) {
      text += "for j in " +
              (rectangular ? "1 .. n" : Pick({"0 .. i", "i + 1 .. n", "i .. i + 2", "0 .. n"})) +
              " {";
    }
    vars_ = depth == 2 ? std::vector<std::string>{"i", "j"} : std::vector<std::string>{"i"};
    for (int line = 1; line <= 1 + static_cast<int>(random_() % 2); ++line) {
      const std::string store = Element() + " = " + Element() + " @" + std::to_string(line) + "\n";
      text += random_() % 4
                  ? store
                  : "if " + Term() + Pick({" < ", " == ", " != "}) + Term() + " {" + store + "}";
    }
    return text + std::string(depth, '}');
  }

 private:
  std::string Pick(const std::vector<std::string>& options) {
    return options[random_() % options.size()];
  }

  std::string Term() {
    const std::string v = Pick(vars_), w = Pick(vars_);
    return Pick({v, v, v, v, "2 * " + v, "3 * " + v, "n - " + v, v + " + " + w, v + " - 2 * " + w,
                 "0", "floordiv(" + v + ", 2)", "mod(" + v + ", 3)", "min(" + v + ", 2)"}) +
           Pick({"", "", " + 1", " - 1", " + 5"});
  }

  std::string Element() { return Pick({"a", "a", "b"}) + "[" + Term() + ", " + Term() + "]"; }

  std::mt19937 random_;
  std::vector<std::string> vars_;
};

// An analysis may never call independent what is not. It should rarely do the opposite.
void CompareWithEnumeration(const std::string& name, int depth, bool rectangular,
                            bool (*independent)(const Stmt&, const Facts&),
                            bool (*related)(const Event&, const Event&)) {
  constexpr int kNests = 2000;
  int free = 0, found = 0;
  for (int seed = 0; seed < kNests; ++seed) {
    const Function function = WithBodyText(RandomNest(seed).Text(depth, rectangular));
    const int n = 2 + seed % 6;
    const bool conflict = AnyPair(Enumerator().Run(function, n), related);
    const bool for_this_size =
        independent(function.body[0], Facts().With(Eq(Ref(function.params[0].var), Index(n))));
    const bool for_all_sizes = independent(function.body[0], {});
    ASSERT_FALSE(conflict && (for_this_size || for_all_sizes)) << "n = " << n << "\n"
                                                               << Print(function);
    free += !conflict;
    found += for_this_size;
  }
  std::cout << name << ": found " << found << " of " << free << " independent nests in " << kNests
            << "\n";
  EXPECT_GT(free, kNests / 5);
  EXPECT_LT(free, kNests * 19 / 20);
  EXPECT_GT(found, free * 95 / 100);
}

bool OuterDiffers(const Event& a, const Event& b) { return a.counters[0] != b.counters[0]; }

TEST(DependenceProperty, IsParallelForOneLoop) {
  CompareWithEnumeration("one loop", 1, true, IsParallel, OuterDiffers);
}

TEST(DependenceProperty, IsParallelForTriangularNests) {
  CompareWithEnumeration("triangular nests", 2, false, IsParallel, OuterDiffers);
}

TEST(DependenceProperty, InnerIsParallelThroughout) {
  CompareWithEnumeration(
      "inner loops", 2, true, InnerIsParallelThroughout,
      [](const Event& a, const Event& b) { return a.counters[1] != b.counters[1]; });
}

TEST(DependenceProperty, RunsInLockstep) {
  CompareWithEnumeration(
      "lockstep", 1, true,
      [](const Stmt& loop, const Facts& facts) { return RunsInLockstep(loop, 3, facts); },
      [](const Event& a, const Event& b) {
        const int64_t distance = b.counters[0] - a.counters[0];
        return distance > 0 && distance < 3 && a.position >= b.position;
      });
}

}  // namespace
}  // namespace docc
