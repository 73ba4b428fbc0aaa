// Every micro-kernel and path, for every set of kernels that this CPU can run.

#include <array>
#include <cstring>
#include <limits>
#include <ostream>
#include <random>
#include <set>
#include <tuple>

#include "gtest/gtest.h"
#include "kernels/cpu/driver.h"
#include "kernels/cpu/generic_avx512.h"
#include "kernels/cpu/plan.h"
#include "kernels/cpu/test_problem.h"

namespace docc::kernels {
namespace {

struct Variant {
  const char* name;
  Isa needs;
  const KernelSets* kernels;
};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

constexpr Variant kVariants[] = {
    {"Portable", Isa::kPortable, &kPortableKernels},
    {"GenericAvx512", Isa::kPortable, &kGenericAvx512Kernels},
#ifdef __x86_64__
    {"Avx2", Isa::kAvx2, &kAvx2Kernels},
    {"Avx512", Isa::kAvx512, &kAvx512Kernels},
#endif
};

constexpr const char* kDenseLayouts[] = {"RRR", "RRC", "RCR", "RCC", "CRR", "CRC", "CCR", "CCC"};

// Each is long enough, in some dimension, to take several blocks or ranges of k.
constexpr Shape kLongShapes[] = {
    {1, 1, 200003}, {1, 9001, 21}, {9001, 1, 21},  {3, 301, 1100}, {1100, 2, 130}, {5, 2, 9001},
    {3100, 9, 17},  {9, 600, 70},  {13, 19, 4100}, {55, 70, 530},  {8, 2500, 113},
};

class PathsTest : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (!CpuSupports(GetParam().needs)) GTEST_SKIP() << "This CPU lacks the instructions.";
  }

  template <typename Test>
  void ForBothTypes(Test test) {
    test(GetParam().kernels->f32);
    test(GetParam().kernels->f64);
  }

  int64_t Draw(int64_t most) { return 1 + random_() % most; }

  template <typename T>
  TestProblem<T> Make(const KernelSet<T>&, Shape shape, const Layouts& layouts,
                      Values values = Values::kIntegers) {
    return TestProblem<T>(shape, layouts, values, random_);
  }

  template <typename T, typename Run>
  void CheckWith(TestProblem<T> problem, Run run) {
    problem.ComputeReference();
    run(problem.product());
    EXPECT_EQ(problem.Mismatch(), "");
  }

  template <typename T>
  void Check(const KernelSet<T>& kernels, const TestProblem<T>& problem) {
    CheckWith(problem, [&](const Product<T>& p) {
      EXPECT_EQ(Compute(kernels, BackwardThreads(Draw(5)), p), GemmStatus::kOk);
    });
  }

  std::mt19937 random_{1};
};

TEST_P(PathsTest, TilesOfEverySize) {
  ForBothTypes([&](const auto& kernels) {
    for (int m = 1; m <= kernels.tile_rows; ++m) {
      for (int n = 1; n <= kernels.tile_cols; ++n) {
        for (int k : {1, 2, 11}) {
          const auto multiply = k == 2 ? kernels.multiply_far : kernels.multiply;
          CheckWith(Make(kernels, {m, n, k}, "?RR"),
                    [&](const auto& p) { multiply(p, kernels.tile_cols); });
        }
      }
    }
  });
}

TEST_P(PathsTest, VectorKernelsOfEveryLength) {
  ForBothTypes([&](const auto& kernels) {
    for (int length = 1; length <= 9 * kernels.lanes; ++length) {
      CheckWith(Make(kernels, {Draw(11), Draw(3), length}, "RC?"), kernels.dots);
      CheckWith(Make(kernels, {Draw(3), length, Draw(24)}, "?RR"), kernels.scaled_rows);
    }
  });
}

TEST_P(PathsTest, EmptyShapes) {
  ForBothTypes([&](const auto& kernels) {
    for (int mask = 0; mask < 7; ++mask) {
      for (int size : {1, 3, 50}) {
        const Shape shape = {mask & 1 ? size : 0, mask & 2 ? size : 0, mask & 4 ? size : 0};
        for (int i = 0; i < 4; ++i) Check(kernels, Make(kernels, shape, "???"));
      }
    }
  });
}

TEST_P(PathsTest, RaggedShapesAndStrides) {
  ForBothTypes([&](const auto& kernels) {
    const auto size = [&] { return Draw(std::array{1, 6, 32, 140}[random_() % 4]); };
    for (int i = 0; i < 1000; ++i) Check(kernels, Make(kernels, {size(), size(), size()}, "???"));
  });
}

TEST_P(PathsTest, LongShapesReachEveryPath) {
  ForBothTypes([&](const auto& kernels) {
    std::set<std::tuple<Path, bool, bool>> seen;
    for (const Shape& shape : kLongShapes) {
      for (const char* layouts : kDenseLayouts) {
        auto problem = Make(kernels, shape, layouts);
        const Plan plan = MakePlan(kernels, problem.product());
        seen.emplace(plan.path, plan.transpose, false);
        if (plan.depth_parts > 1) seen.emplace(plan.path, false, true);
        Check(kernels, problem);
      }
      for (int i = 0; i < 4; ++i) Check(kernels, Make(kernels, shape, "???"));
    }
    // Each of three paths as given, transposed, and with k divided, and the streamed one.
    EXPECT_EQ(seen.size(), 10u);
  });
}

TEST_P(PathsTest, WholeBlocksFitTheWorkspace) {
  ForBothTypes([&](const auto& kernels) {
    const Shape shape = {kernels.tile_rows + 1, kernels.blocking.cols, kernels.blocking.depth};
    for (const char* layouts : {"CCR", "???"}) Check(kernels, Make(kernels, shape, layouts));
  });
}

TEST_P(PathsTest, NanAndInfinityPropagate) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  ForBothTypes([&](const auto& kernels) {
    for (int i = 0; i < 200; ++i) {
      const auto size = [&] { return Draw(random_() % 2 == 0 ? 4 : 90); };
      const Shape shape = {size(), size(), size()};
      auto problem = Make(kernels, shape, "???");
      for (float special : {kInfinity, -kInfinity, kNan}) {
        problem.a(Draw(shape.m) - 1, Draw(shape.k) - 1) = special;
        problem.b(Draw(shape.k) - 1, Draw(shape.n) - 1) = special;
      }
      if (i % 4 == 0) problem.alpha = 0;
      Check(kernels, problem);
    }
  });
}

TEST_P(PathsTest, BitsDoNotDependOnThreads) {
  ForBothTypes([&](const auto& kernels) {
    for (const Shape& shape : kLongShapes) {
      for (const char* layouts : {"RRR", "CCR", "???"}) {
        const auto problem = Make(kernels, shape, layouts, Values::kReals);
        const auto result = [&](int threads) {
          auto copy = problem;
          EXPECT_EQ(Compute(kernels, BackwardThreads(threads), copy.product()), GemmStatus::kOk);
          return copy.c.storage;
        };
        const auto serial = result(1);
        for (int threads : {2, 7, 64}) {
          const size_t bytes = serial.size() * sizeof(serial[0]);
          EXPECT_EQ(std::memcmp(result(threads).data(), serial.data(), bytes), 0)
              << shape.m << "x" << shape.n << "x" << shape.k << " on " << threads;
        }
      }
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Kernels, PathsTest, testing::ValuesIn(kVariants),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace docc::kernels
