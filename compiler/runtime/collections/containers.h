// Lists and hash tables. Generated code reads, writes and looks up their items by itself, and
// calls these functions for what changes many items at once.
#pragma once

#include "compiler/runtime/collections/collector.h"

namespace docc::runtime {

// Generated code relies on this bound.
inline constexpr int64_t kMaxItems = INT32_MAX;

// A list, a tuple, a deque, a dict, a set or a string.
struct Container {
  Reference items;
  Reference slots;    // Of a table: for each place, one more than an item's position, or zero.
  uint32_t used;      // The positions from here on have no items yet.
  uint32_t capacity;  // Of `items`.
  uint32_t unused;    // The positions below `used` whose item has gone: in a deque, the first ones.
  uint32_t mask;      // One less than the number of `slots`, which is a power of two.
};

// The last word of a table's item is its hash, of 32 bits, or this.
inline constexpr int64_t kDeleted = -1;

// All throw std::bad_alloc.

Reference NewContainer(Collector& collector);
// One with so many items, which the caller then writes.
Reference NewContainer(Collector& collector, ItemShape shape, int64_t items);

// Makes room in a list or a deque for `more` items at its end.
void Reserve(Collector& collector, Container& list, ItemShape shape, int64_t more);

// Replaces `removed` items from position `at` on by `added` ones, which the caller then writes.
void Splice(Collector& collector, Container& list, ItemShape shape, int64_t at, int64_t removed,
            int64_t added);

// A new string: the code points of `left`, and then `right`. Strings share a block of items if one
// starts with the other, and their `slots` then say how much of that is taken.
Reference Appended(Collector& collector, const Container& left, std::span<const int64_t> right);

// Drops a table's deleted items, keeps the order of the others, and makes room for more.
void Rehash(Collector& collector, Container& table, ItemShape shape);

// Sorts a list by as many keys. A key is `key_words` integers and floats, other than NaN, and
// `floats` has a bit for each float. Items with equal keys keep their order, also with `reverse`.
void Sort(Container& list, ItemShape shape, const Container& keys, int key_words, uint64_t floats,
          bool reverse);

// Gives a list the items that were at these positions.
void Permute(Container& list, ItemShape shape, std::span<const uint32_t> positions);

}  // namespace docc::runtime
