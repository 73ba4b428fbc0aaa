#include "compiler/runtime/os/os.h"

#include <gtest/gtest.h>

#include <cfenv>

#include "compiler/runtime/os/cpu.h"

namespace docc::os {
namespace {

TEST(Memory, IsAlignedAndLosesItsContentsWhenDecommitted) {
  constexpr size_t kAlignment = 8 << 20;
  char* data = static_cast<char*>(Reserve(PageBytes(), kAlignment, false));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(data) % kAlignment, 0);
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(Commit(data, PageBytes()));
    EXPECT_EQ(data[0]++, 0);
    Decommit(data, PageBytes());
  }
  Unreserve(data, PageBytes());
}

TEST(Memory, IsReadableOnlyIfAllItsPagesAre) {
  const size_t page = PageBytes();
  char* data = static_cast<char*>(Reserve(3 * page, page, false));
  ASSERT_TRUE(Commit(data, page) && Commit(data + 2 * page, page));
  EXPECT_TRUE(IsReadable({data + 1, page - 1}));
  EXPECT_FALSE(IsReadable({data + 1, page}));
  EXPECT_FALSE(IsReadable({data, 3 * page}));
  Unreserve(data, 3 * page);
}

TEST(FloatMode, HasTheRoundingButNotTheStatusFlags) {
  const uint64_t usual = FloatMode();
  std::feraiseexcept(FE_INVALID);
  EXPECT_EQ(FloatMode(), usual);
  std::fesetround(FE_UPWARD);
  EXPECT_NE(FloatMode(), usual);
  SetFloatMode(usual);
  EXPECT_EQ(FloatMode(), usual);
  EXPECT_TRUE(std::fetestexcept(FE_INVALID));
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace docc::os
