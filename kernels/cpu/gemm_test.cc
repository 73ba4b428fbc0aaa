// The public interface, and its use of the caller's threads.

#include "kernels/cpu/gemm.h"

#include <random>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/cpu/test_problem.h"

namespace docc::kernels {
namespace {

template <typename T>
GemmStatus Check(Isa isa, const Threads& threads, Shape shape, const Layouts& layouts, int seed) {
  std::mt19937 random(seed);
  TestProblem<T> problem(shape, layouts, Values::kIntegers, random);
  problem.ComputeReference();
  const Product<T> p = problem.product();
  const GemmStatus status = Gemm(isa, threads, p.m, p.n, p.k, p.alpha, p.a, p.b, p.accumulate, p.c);
  if (status == GemmStatus::kOk) {
    EXPECT_EQ(problem.Mismatch(), "");
  }
  return status;
}

TEST(GemmTest, RunsEverySupportedIsaOnRealThreads) {
  for (Isa isa : {Isa::kPortable, Isa::kAvx2, Isa::kAvx512}) {
    if (!CpuSupports(isa)) continue;
    EXPECT_EQ(Check<float>(isa, RealThreads(3), {101, 203, 77}, "???", 1), GemmStatus::kOk);
    EXPECT_EQ(Check<double>(isa, RealThreads(3), {101, 203, 77}, "???", 2), GemmStatus::kOk);
  }
}

// Negates each piece, and checks that it is complete and has not been seen before.
struct Negation {
  const std::vector<double>& expected;
  std::vector<double>& c;
  int64_t n;

  static void Run(void* context, Range rows, Range cols) {
    const Negation& self = *static_cast<Negation*>(context);
    for (int64_t i = rows.begin; i < rows.begin + rows.size; ++i) {
      for (int64_t e = i * self.n + cols.begin; e < i * self.n + cols.begin + cols.size; ++e) {
        self.c[e] = self.c[e] == self.expected[e] ? -self.c[e] : 0.5;
      }
    }
  }
};

TEST(GemmTest, RunsTheEpilogueOnceOnEachCompleteElement) {
  std::mt19937 random(1);
  // The last two multiply a by its own transpose.
  for (const auto [m, n, k] : {Shape{3, 5, 7},
                               {70, 300, 400},
                               {2, 900, 40},
                               {900, 2, 40},
                               {9, 7, 9000},
                               {8, 2100, 70},
                               {40, 50, 0},
                               {130, 130, 40},
                               {301, 301, 33}}) {
    std::vector<double> a(m * k), other(k * n), c(m * n), expected(m * n);
    for (std::vector<double>* values : {&a, &other}) {
      for (double& value : *values) value = 1 + random() % 9;
    }
    const Matrix<const double> b =
        m == n ? Matrix<const double>{a.data(), 1, k} : Matrix<const double>{other.data(), n, 1};
    for (int64_t e = 0; e < m * n; ++e) {
      for (int64_t l = 0; l < k; ++l)
        expected[e] += a[e / n * k + l] * b.data[l * b.row_stride + e % n * b.col_stride];
    }
    Negation negation{expected, c, n};
    Gemm<double>(Isa::kPortable, RealThreads(3), m, n, k, 1, {a.data(), k, 1}, b, false,
                 {c.data(), n, 1}, {Negation::Run, &negation});
    for (double& value : c) value = -value;
    EXPECT_TRUE(c == expected) << m << " x " << n << " x " << k;
  }
}

TEST(GemmTest, CallsNothingThroughRunOnOneThreadOrForLittleWork) {
  const Threads one = {1, nullptr, nullptr, nullptr};
  const Threads many = {64, nullptr, nullptr, nullptr};
  EXPECT_EQ(Check<float>(Isa::kPortable, one, {150, 150, 150}, "RRR", 1), GemmStatus::kOk);
  EXPECT_EQ(Check<float>(Isa::kPortable, many, {8, 8, 8}, "RRR", 1), GemmStatus::kOk);
  EXPECT_EQ(Check<float>(Isa::kPortable, many, {40, 40, 40}, "RRR", 1), GemmStatus::kOk);
}

TEST(GemmTest, MayBeCalledFromManyThreadsAtOnce) {
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([caller] {
      for (int i = 0; i < 8; ++i) {
        EXPECT_EQ(Check<double>(Isa::kPortable, RealThreads(2), {60, 90, 99}, "CCR", caller + i),
                  GemmStatus::kOk);
      }
    });
  }
}

TEST(GemmTest, AbandonsAHugeProductWhenCancelled) {
  constexpr int64_t kDepth = int64_t{1} << 40;
  const double one = 1;
  const std::vector<double> ones(100, 1);
  for (Shape shape : {Shape{1, 1, kDepth}, Shape{1, 100, kDepth}, Shape{100, 100, kDepth}}) {
    for (int count : {1, 4}) {
      int calls = 0;
      Threads threads = BackwardThreads(count);
      threads.context = &calls;
      threads.cancelled = [](void* calls) { return ++*static_cast<int*>(calls) == 3; };
      std::vector<double> c(shape.m * shape.n);
      EXPECT_EQ(Gemm<double>(Isa::kPortable, threads, shape.m, shape.n, shape.k, 1, {&one, 0, 0},
                             {ones.data(), 0, 1}, false, {c.data(), shape.n, 1}),
                GemmStatus::kCancelled);
      EXPECT_EQ(calls, 3);
    }
  }
}

TEST(GemmTest, MayBeCalledFromTheCancellationCheck) {
  int calls = 0;
  Threads threads = BackwardThreads(1);
  threads.context = &calls;
  threads.cancelled = [](void* calls) {
    ++*static_cast<int*>(calls);
    return Check<float>(Isa::kPortable, BackwardThreads(1), {50, 50, 50}, "CCR", 2) !=
           GemmStatus::kOk;
  };
  EXPECT_EQ(Check<float>(Isa::kPortable, threads, {100, 300, 600}, "CCR", 1), GemmStatus::kOk);
  EXPECT_GT(calls, 1);
}

}  // namespace
}  // namespace docc::kernels
