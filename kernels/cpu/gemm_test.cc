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
