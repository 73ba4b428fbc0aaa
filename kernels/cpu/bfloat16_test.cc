// The product of bf16 matrices, and products with panels.

#include <bit>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/cpu/gemm.h"
#include "kernels/cpu/test_problem.h"

namespace docc::kernels {
namespace {

// Small integers lose nothing, and NaN stays NaN.
std::vector<Bfloat16> Narrowed(const std::vector<float>& values) {
  std::vector<Bfloat16> result;
  for (const float x : values)
    result.push_back({static_cast<uint16_t>(std::bit_cast<uint32_t>(x) >> 16)});
  return result;
}

TEST(Bfloat16Test, AgreesWithThePlainLoop) {
  std::mt19937 random(1);
  for (const Isa isa : {Isa::kPortable, Isa::kAvx2, Isa::kAvx512}) {
    if (!CpuSupports(isa)) continue;
    for (const Shape shape : {Shape{1, 1, 1},
                              {3, 2, 0},
                              {7, 3, 10},
                              {1, 130, 64},
                              {50, 1, 77},
                              {37, 64, 1100},
                              {20, 75, 33}}) {
      for (const char* layouts : {"RCR", "RRR", "CRC", "???"}) {
        TestProblem<float> problem(shape, layouts, Values::kIntegers, random);
        problem.ComputeReference();
        const Product<float> p = problem.product();
        const std::vector<Bfloat16> a = Narrowed(problem.a.storage),
                                    b = Narrowed(problem.b.storage);
        ASSERT_EQ(
            Gemm(isa, RealThreads(2), p.m, p.n, p.k, p.alpha,
                 {a.data() + problem.a.origin, p.a.row_stride, p.a.col_stride},
                 {b.data() + problem.b.origin, p.b.row_stride, p.b.col_stride}, p.accumulate, p.c),
            GemmStatus::kOk);
        EXPECT_EQ(problem.Mismatch(), "")
            << shape.m << " " << shape.n << " " << shape.k << " " << layouts;
      }
    }
  }
}

TEST(PanelTest, IsMultipliedWhereItLies) {
  constexpr int kCols = kPanelBytes / sizeof(float), kDepth = 700;
  alignas(64) static float panel[kDepth * kCols];
  std::mt19937 random(2);
  for (const Isa isa : {Isa::kPortable, Isa::kAvx2, Isa::kAvx512}) {
    if (!CpuSupports(isa)) continue;
    TestProblem<float> problem({59, kCols, kDepth}, "RRR", Values::kIntegers, random);
    problem.ComputeReference();
    const Product<float> p = problem.product();
    for (int e = 0; e < kDepth * kCols; ++e) panel[e] = problem.b(e / kCols, e % kCols);
    Gemm<float>(isa, RealThreads(2), p.m, p.n, p.k, p.alpha, p.a, {panel, kCols, 1}, p.accumulate,
                p.c);
    EXPECT_EQ(problem.Mismatch(), "");
  }
}

}  // namespace
}  // namespace docc::kernels
