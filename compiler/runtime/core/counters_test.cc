#include "compiler/runtime/core/counters.h"

#include <gtest/gtest.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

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

// Software events stand in for the hardware's, which few virtual machines have.
TEST(TeamEvents, CountsTheWholeTeamAndLeavesOutWhatTheSystemLacks) {
  constexpr TeamEvents::Event kEvents[] = {{PERF_TYPE_SOFTWARE, 9999},
                                           {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};
  constexpr int kPages = 200;
  TeamEvents events(kEvents);
  const Counts before = events.Read(true);
  if (before[1] < 0) GTEST_SKIP() << "perf_event_open is not allowed";
  std::atomic<int> touched = 0;
  RunOnTeam(TeamSize(), {[](void* total, int) {
                           for (int k = 0; k < kPages; ++k) {
                             void* page = mmap(nullptr, 4096, PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                             *static_cast<volatile char*>(page) = 1;
                             munmap(page, 4096);
                           }
                           *static_cast<std::atomic<int>*>(total) += kPages;
                         },
                         &touched});
  const Counts after = events.Read(true);
  EXPECT_EQ(after[0], -1);
  EXPECT_GE(after[1] - before[1], touched);
  EXPECT_LT(after[1] - before[1], 2 * touched);
}

}  // namespace
}  // namespace docc::runtime
