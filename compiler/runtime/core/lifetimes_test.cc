#include "compiler/runtime/core/lifetimes.h"

#include <random>

#include "gtest/gtest.h"

namespace docc::runtime {
namespace {

TEST(LifetimesTest, AChainNeedsRoomForTwo) {
  EXPECT_EQ(Place({{640, 0, 1}, {640, 1, 2}, {640, 2, 3}, {600, 3, 4}}).bytes, 1280);
}

TEST(LifetimesTest, BuffersThatAreAliveTogetherNeverOverlap) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<Lifetime> buffers(random() % 40);
    for (Lifetime& each : buffers) {
      each = {static_cast<int64_t>(random() % 5000), static_cast<int64_t>(random() % 30)};
      each.last = each.first + random() % 8;
    }
    const auto [offsets, bytes] =
        Place(buffers, 64, round % 50 ? Effort::kQuick : Effort::kThorough);
    int64_t most = 0;
    for (int stage = 0; stage < 40; ++stage) {
      int64_t alive = 0;
      for (const Lifetime& each : buffers)
        alive += each.first <= stage && stage <= each.last ? each.bytes : 0;
      most = std::max(most, alive);
    }
    ASSERT_EQ(MostAlive(buffers), most);
    for (size_t i = 0; i < buffers.size(); ++i) {
      ASSERT_EQ(offsets[i] % 64, 0);
      ASSERT_LE(offsets[i] + buffers[i].bytes, bytes);
      for (size_t j = 0; j < i; ++j) {
        const Lifetime &a = buffers[i], &b = buffers[j];
        ASSERT_TRUE(a.last < b.first || b.last < a.first || offsets[i] + a.bytes <= offsets[j] ||
                    offsets[j] + b.bytes <= offsets[i]);
      }
    }
  }
}

TEST(LifetimesTest, RefusesSizesThatOverflow) {
  EXPECT_THROW(Place({{INT64_MAX / 5, 0, 0}, {INT64_MAX / 5, 0, 0}}), std::bad_alloc);
}

}  // namespace
}  // namespace docc::runtime
