#include "compiler/runtime/device/geometry.h"

#include <gtest/gtest.h>

namespace docc::runtime::gpu {
namespace {

constexpr int kMultiprocessors = 100;

class GeometryTest : public testing::TestWithParam<int> {
 protected:
  Geometry Rows(unsigned long rows, long width, int partial_words = 0) const {
    const docc_launch launch{.iterations = rows, .width = width, .partial_words = partial_words};
    return Choose(launch, warp_, kMultiprocessors);
  }

  const int warp_ = GetParam();
};

TEST_P(GeometryTest, LongerRowsGetMoreLanes) {
  EXPECT_EQ(Rows(100000, kLongestThreadRow).lanes, 1);
  EXPECT_EQ(Rows(100000, kLongestThreadRow + 1).lanes, warp_);
  EXPECT_EQ(Rows(100000, kShortestBlockRow - 1).lanes, warp_);
  EXPECT_EQ(Rows(100000, kShortestBlockRow).lanes, DOCC_BLOCK);
}

TEST_P(GeometryTest, FewerRowsGetMoreLanes) {
  EXPECT_EQ(Rows(1000, kLongestThreadRow).lanes, warp_);
  EXPECT_EQ(Rows(100, kShortestBlockRow - 1).lanes, DOCC_BLOCK);
}

TEST_P(GeometryTest, FewGroupsSpreadInSmallBlocks) {
  EXPECT_EQ(Rows(90, 20).threads, warp_);
  EXPECT_EQ(Rows(90, 20).blocks, 90);
  EXPECT_EQ(Rows(6400, 0).blocks, 6400 / warp_);
  EXPECT_EQ(Rows(100000, 0).threads, DOCC_BLOCK);
}

TEST_P(GeometryTest, TotalsTakeWholeBlocks) { EXPECT_EQ(Rows(90, 0, 1).threads, DOCC_BLOCK); }

INSTANTIATE_TEST_SUITE_P(Warps, GeometryTest, testing::Values(32, 64));

}  // namespace
}  // namespace docc::runtime::gpu
