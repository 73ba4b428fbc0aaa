#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "compiler/runtime/collections/containers.h"

namespace docc::runtime {
namespace {

constexpr ItemShape kNode{.words = 2, .references = 1};

class Collections : public testing::Test {
 protected:
  Container& List(const std::vector<int64_t>& words, ItemShape shape) {
    Container& list = *At<Container>(NewContainer(collector));
    Splice(collector, list, shape, 0, 0, words.size() / shape.words);
    std::ranges::copy(words, At(list.items));
    return list;
  }

  static std::vector<int64_t> Words(const Container& list, ItemShape shape) {
    return {At(list.items), At(list.items) + list.used * shape.words};
  }

  BlockList memory;
  Collector collector{memory};
};

TEST_F(Collections, KeepsWhatIsReachedAndFreesCycles) {
  Reference chain = 0;
  for (int64_t k = 0; k < 1'000'000; ++k) {
    if (collector.budget < 0) collector.Collect({{chain, 12345, chain + 1}});
    const Reference node = collector.Allocate(k % 1000 == 1 ? 100 : 1, kNode);
    At(node)[0] = k % 1000 ? node : std::exchange(chain, node);
    At(node)[1] = k;
  }
  EXPECT_LT(collector.ReservedWords(), 600'000);
  int64_t expected = 1'000'000;
  for (; chain; chain = At(chain)[0]) ASSERT_EQ(At(chain)[1], expected -= 1000);
  EXPECT_EQ(expected, 0);
}

TEST_F(Collections, SplicesAtAnyPosition) {
  constexpr ItemShape kOne{1, 0};
  Container& list = List({1, 2, 3, 4}, kOne);
  Splice(collector, list, kOne, 1, 1, 3);
  std::fill_n(At(list.items) + 1, 3, 9);
  Splice(collector, list, kOne, 0, 2, 0);
  EXPECT_EQ(Words(list, kOne), (std::vector<int64_t>{9, 9, 3, 4}));
  EXPECT_THROW(Reserve(collector, list, kOne, kMaxItems), std::bad_alloc);
}

TEST_F(Collections, RehashingDropsDeletedItemsAndKeepsTheOrder) {
  constexpr ItemShape kPair{2, 0};
  Container& table = List({10, 7, 20, kDeleted, 30, 7}, kPair);
  table.unused = 1;
  table.capacity = 3;
  Rehash(collector, table, kPair);
  EXPECT_EQ(Words(table, kPair), (std::vector<int64_t>{10, 7, 30, 7}));
  EXPECT_EQ(At<uint32_t>(table.slots)[7], 1u);
  EXPECT_EQ(At<uint32_t>(table.slots)[0], 2u);
}

TEST_F(Collections, SortingIsStableAndTakesTheZerosForEqual) {
  constexpr ItemShape kOne{1, 0};
  auto bits = [](double x) { return std::bit_cast<int64_t>(x); };
  const Container& keys = List({bits(0.0), bits(-2.5), bits(-0.0), bits(1), bits(-3)}, kOne);
  Container &up = List({0, 1, 2, 3, 4}, kOne), &down = List({0, 1, 2, 3, 4}, kOne);
  Sort(up, kOne, keys, 1, 1, false);
  Sort(down, kOne, keys, 1, 1, true);
  EXPECT_EQ(Words(up, kOne), (std::vector<int64_t>{4, 1, 0, 2, 3}));
  EXPECT_EQ(Words(down, kOne), (std::vector<int64_t>{3, 0, 2, 1, 4}));
}

}  // namespace
}  // namespace docc::runtime
