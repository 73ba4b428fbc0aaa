#include "compiler/runtime/core/call.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <vector>

namespace docc::runtime {
namespace {

template <typename Body>
int ParallelFor(Context& context, long begin, long end, long step, double shares, int split,
                Body body) {
  auto call = [](docc_context* c, void* closure, long first, long last, int chunk) -> int {
    return (*static_cast<Body*>(closure))(c, first, last, chunk);
  };
  return docc_parallel_for(&context, call, &body, begin, end, step, shares, split);
}

TEST(ParallelFor, RunsEachIterationOnce) {
  Context context(nullptr, kernels::Isa::kPortable);
  for (const int split : {DOCC_ANY_SPLIT, DOCC_FIXED_SPLIT, DOCC_WIDE_SPLIT}) {
    for (const long length : {0, 1, 7, 8, 33, 1000, 4099}) {
      std::vector<std::atomic<int>> runs(length);
      const int chunks = ParallelFor(context, -5, length - 5, 8, 100, split,
                                     [&](auto*, long first, long last, int) {
                                       EXPECT_EQ((first + 5) % 8, 0);
                                       for (long i = first; i < last; ++i) ++runs[i + 5];
                                       return DOCC_OK;
                                     });
      EXPECT_GE(chunks, 1);
      for (const auto& count : runs) EXPECT_EQ(count, 1);
    }
  }
}

TEST(ParallelFor, LeavesLittleWorkInOneChunk) {
  Context context(nullptr, kernels::Isa::kPortable);
  auto body = [](auto*, long, long, int) { return DOCC_OK; };
  EXPECT_EQ(ParallelFor(context, 0, 1000, 1, 0.9, DOCC_FIXED_SPLIT, body), 1);
  EXPECT_EQ(ParallelFor(context, 0, 1000, 1, 1e6, DOCC_FIXED_SPLIT, body), DOCC_MAX_CHUNKS);
}

TEST(ParallelFor, ReportsTheFirstFailure) {
  for (int round = 0; round < 50; ++round) {
    Context context(nullptr, kernels::Isa::kPortable);
    const int chunks = ParallelFor(context, 0, 1000, 1, 100, DOCC_FIXED_SPLIT,
                                   [](docc_context* c, long first, long last, int) {
                                     for (long i = first; i < last; ++i) {
                                       c->site = i;
                                       if (i >= 450) return DOCC_FAILED;
                                     }
                                     return DOCC_OK;
                                   });
    EXPECT_EQ(chunks, 0);
    EXPECT_EQ(context.site, 450);
  }
}

TEST(Heap, ABlockLastsAsLongAsAReferenceOrAShare) {
  int drops = 0;
  auto drop = [](void* count) { ++*static_cast<int*>(count); };
  void* shared;
  {
    BlockList blocks;
    void* released = blocks.Adopt(&drops, drop);
    blocks.Adopt(&drops, drop);
    shared = blocks.Adopt(&drops, drop);
    Share(shared);
    Retain(released);
    Release(released);
    EXPECT_EQ(drops, 0);
    Release(released);
    EXPECT_EQ(drops, 1);
  }
  EXPECT_EQ(drops, 2);
  Unshare(shared);
  EXPECT_EQ(drops, 3);
}

TEST(Heap, AlignsReusesAndRefuses) {
  BlockList blocks;
  void* large = blocks.Allocate(1 << 20);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(large) % 64, 0);
  Release(large);
  EXPECT_EQ(blocks.Allocate(1 << 20), large);
  EXPECT_EQ(blocks.Allocate(size_t{1} << 62), nullptr);
}

TEST(Heap, ABlockThatWasOfferedBackHoldsWhatIsWrittenToIt) {
  constexpr size_t kBytes = 80 << 20;
  for (const char value : {1, 2, 3}) {
    BlockList blocks;
    char* data = static_cast<char*>(blocks.Allocate(kBytes));
    std::fill_n(data, kBytes, value);
    Release(blocks.Allocate(kBytes / 2));
    EXPECT_EQ(std::count(data, data + kBytes, value), kBytes);
  }
}

}  // namespace
}  // namespace docc::runtime
