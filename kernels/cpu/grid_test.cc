#include "kernels/cpu/grid.h"

#include "gtest/gtest.h"
#include "kernels/cpu/generic_avx512.h"

namespace docc::kernels {
namespace {

Plan RowMajorPlan(int64_t m, int64_t n, int64_t k) {
  return MakePlan<double>(kGenericAvx512Kernels.f64,
                          {m, n, k, 1, {nullptr, k, 1}, {nullptr, n, 1}, false, {nullptr, n, 1}});
}

TEST(GridTest, EvenPartsCoverTheRangeInWholeUnits) {
  for (int64_t size = 1; size < 50; ++size) {
    for (int64_t parts = 1; parts <= CeilDiv(size, 6); ++parts) {
      int64_t end = 0;
      for (int64_t index = 0; index < parts; ++index) {
        const Range part = EvenPart(size, 6, parts, index);
        EXPECT_EQ(part.begin, end);
        EXPECT_EQ(part.begin % 6, 0);
        EXPECT_GT(part.size, 0);
        end += part.size;
      }
      EXPECT_EQ(end, size);
    }
  }
}

TEST(GridTest, GivesEachThreadTheSameNumberOfTasks) {
  for (int64_t n : {500, 1024, 2048, 5000}) {
    for (int threads : {2, 3, 64}) {
      const Grid grid = MakeGrid(RowMajorPlan(n, n, n), n, n, threads);
      EXPECT_EQ(grid.row_parts * grid.col_parts % threads, 0) << n << " on " << threads;
    }
  }
}

TEST(GridTest, CutsBothWaysForManyThreads) {
  const Grid grid = MakeGrid(RowMajorPlan(2048, 2048, 2048), 2048, 2048, 64);
  EXPECT_GE(grid.row_parts, 4);
  EXPECT_GE(grid.col_parts, 4);
}

TEST(GridTest, DividesTheDepthOnlyOfASmallResult) {
  EXPECT_EQ(RowMajorPlan(16, 16, 1000000).depth_parts, 64);
  EXPECT_EQ(RowMajorPlan(1000, 1000, 1000000).depth_parts, 1);
}

}  // namespace
}  // namespace docc::kernels
