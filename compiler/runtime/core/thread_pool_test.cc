#include "compiler/runtime/core/thread_pool.h"

#include <gtest/gtest.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

namespace docc::runtime {
namespace {

template <typename Work>
void RunWith(Pool& pool, int size, Work work) {
  pool.Run(size, {[](void* data, int member) { (*static_cast<Work*>(data))(member); }, &work});
}

TEST(Pool, EndsAJobOnlyWhenEveryPieceIsDone) {
  static Pool& pool = *new Pool(true);
  for (int round = 0; round < 2000; ++round) {
    const int size = 2 + round % 3;
    std::atomic<int> next = 0;
    int done[50] = {};
    RunWith(pool, size, [&](int member) {
      EXPECT_LT(member, size);
      for (int piece; (piece = next++) < 50;) ++done[piece];
    });
    ASSERT_EQ(std::count(done, done + 50, 1), 50);
  }
}

// However busy the machine is, a job that goes on for long enough gets all its helpers.
TEST(Pool, EveryHelperJoinsALongJob) {
  for (const bool spins : {true, false}) {
    std::atomic<int> members = 0;
    RunWith(*new Pool(spins), 4, [&](int member) {
      members |= 1 << member;
      while (member == 0 && members != 0b1111) std::this_thread::yield();
    });
    EXPECT_EQ(members, 0b1111);
  }
}

std::atomic<bool> is_held, is_released;

TEST(Pool, DoesNotWaitForAHelperThatIsNotRunning) {
  static Pool& pool = *new Pool(true);
  signal(SIGPROF, [](int) {
    is_held = true;
    while (!is_released) usleep(100);
  });
  syscall(SYS_tgkill, getpid(), pool.Helpers(2).at(0), SIGPROF);
  while (!is_held) std::this_thread::yield();
  int calls = 0;
  for (int round = 0; round < 100; ++round) RunWith(pool, 2, [&](int) { ++calls; });
  is_released = true;
  EXPECT_EQ(calls, 100);
}

}  // namespace
}  // namespace docc::runtime
