#include "compiler/runtime/core/counters.h"

#include <gtest/gtest.h>

#include <atomic>

#include "compiler/runtime/core/team.h"

namespace docc::runtime {
namespace {

TEST(ScaledCount, ScalesEachIntervalByItsOwnShareOfTheTime) {
  ScaledCount count;
  EXPECT_EQ(count.Update({0, 0, 0}), 0);
  EXPECT_EQ(count.Update({700, 100, 100}), 700);
  EXPECT_EQ(count.Update({800, 200, 125}), 700 + 4 * 100);
  EXPECT_EQ(count.Update({800, 200, 125}), 1100);
  EXPECT_EQ(count.Update({800, 250, 125}), 1100 + 50 * 800 / 125);
}

TEST(ScaledCount, AnEventThatNeverRanHasNoCount) {
  ScaledCount count;
  EXPECT_EQ(count.Update({0, 100, 0}), -1);
  EXPECT_EQ(count.Update({30, 120, 10}), 60);
}

// Few virtual machines count cycles, but all count page faults.
TEST(TeamEvents, CountsTheWholeTeamAndLeavesOutWhatTheSystemLacks) {
  constexpr os::Event kEvents[] = {os::Event::kCycles, os::Event::kPageFaults};
  constexpr int kPages = 200;
  TeamEvents events(kEvents);
  const Counts before = events.Read(true);
  if (before[1] < 0) GTEST_SKIP() << "perf_event_open is not allowed";
  std::atomic<int> touched = 0;
  RunOnTeam(TeamSize(), {[](void* total, int) {
                           for (int k = 0; k < kPages; ++k) {
                             void* page = os::Reserve(os::PageBytes(), os::PageBytes(), true);
                             *static_cast<volatile char*>(page) = 1;
                             os::Unreserve(page, os::PageBytes());
                           }
                           *static_cast<std::atomic<int>*>(total) += kPages;
                         },
                         &touched});
  const Counts after = events.Read(true);
  if (os::EventGroup(std::span(kEvents, 1), os::ThreadId()).empty()) {
    EXPECT_EQ(after[0], -1);
  }
  EXPECT_GE(after[1] - before[1], touched);
  EXPECT_LT(after[1] - before[1], 2 * touched);
}

}  // namespace
}  // namespace docc::runtime
