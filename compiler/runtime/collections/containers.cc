#include "compiler/runtime/collections/containers.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace docc::runtime {
namespace {

constexpr int64_t kLeastCapacity = 4;

int64_t* Item(const Container& container, ItemShape shape, int64_t position) {
  return At(container.items + position * shape.words);
}

void Move(int64_t* to, const int64_t* from, int64_t items, ItemShape shape) {
  if (items) std::memmove(to, from, items * shape.words * sizeof(int64_t));
}

void Reallocate(Collector& collector, Container& container, ItemShape shape, int64_t capacity) {
  if (capacity > kMaxItems) throw std::bad_alloc();
  const Reference items = collector.Allocate(capacity, shape);
  Move(At(items), At(container.items), container.used, shape);
  collector.Free(container.items);
  container.items = items;
  container.capacity = capacity;
}

void Grow(Collector& collector, Container& list, ItemShape shape, int64_t more) {
  if (more > kMaxItems) throw std::bad_alloc();
  if (list.used + more <= list.capacity) return;
  const int64_t doubled = std::min(2 * int64_t{list.capacity}, kMaxItems);
  Reallocate(collector, list, shape, std::max({list.used + more, doubled, kLeastCapacity}));
}

// An integer that sorts as the word does.
int64_t Rank(int64_t word, bool is_float) { return is_float && word < 0 ? INT64_MIN - word : word; }

}  // namespace

Reference NewContainer(Collector& collector) {
  const Reference made = collector.Allocate(1, {sizeof(Container) / sizeof(int64_t), 2});
  *At<Container>(made) = {};
  return made;
}

Reference NewContainer(Collector& collector, ItemShape shape, int64_t items) {
  if (items > kMaxItems) throw std::bad_alloc();
  const Reference made = NewContainer(collector);
  Container& container = *At<Container>(made);
  container.used = container.capacity = items;
  if (items) container.items = collector.Allocate(items, shape);
  return made;
}

void Reserve(Collector& collector, Container& list, ItemShape shape, int64_t more) {
  if (list.unused && list.unused >= list.used / 2) {
    Splice(collector, list, shape, 0, list.unused, 0);
    list.unused = 0;
  }
  Grow(collector, list, shape, more);
}

void Splice(Collector& collector, Container& list, ItemShape shape, int64_t at, int64_t removed,
            int64_t added) {
  Grow(collector, list, shape, added - removed);
  Move(Item(list, shape, at + added), Item(list, shape, at + removed), list.used - at - removed,
       shape);
  list.used += added - removed;
}

Reference Appended(Collector& collector, const Container& left, std::span<const int64_t> right) {
  constexpr int64_t kWorthSharing = 24;
  constexpr ItemShape kWord{1, 0};
  const int64_t length = left.used + std::ssize(right);
  if (length > kMaxItems) throw std::bad_alloc();
  const Reference address = NewContainer(collector);
  Container& made = *At<Container>(address) = left;
  if (!left.slots || *At(left.slots) != left.used || length > left.capacity) {
    made.capacity = length < kWorthSharing ? length : std::min(length + length / 2, kMaxItems);
    made.items = collector.Allocate(made.capacity, kWord);
    made.slots = length < kWorthSharing ? 0 : collector.Allocate(1, kWord);
    Move(At(made.items), At(left.items), left.used, kWord);
  }
  std::ranges::copy(right, At(made.items) + left.used);
  made.used = length;
  if (made.slots) *At(made.slots) = length;
  return address;
}

void Rehash(Collector& collector, Container& table, ItemShape shape) {
  auto hash = [&](int64_t position) { return Item(table, shape, position)[shape.words - 1]; };
  if (table.unused) {
    uint32_t kept = 0;
    for (int64_t k = 0; k < table.used; ++k) {
      if (hash(k) != kDeleted) Move(Item(table, shape, kept++), Item(table, shape, k), 1, shape);
    }
    table.used = kept;
    table.unused = 0;
  }
  // At most half of the slots are taken, which keeps the runs of linear probing short.
  const int64_t capacity =
      std::bit_ceil<uint64_t>(std::max(table.used + table.used / 2 + int64_t{1}, kLeastCapacity));
  if (capacity != table.capacity) {
    Reallocate(collector, table, shape, capacity);
    const Reference slots = collector.Allocate(capacity, {1, 0});
    collector.Free(table.slots);
    table.slots = slots;
    table.mask = 2 * capacity - 1;
  }
  uint32_t* slots = At<uint32_t>(table.slots);
  std::fill_n(slots, 2 * capacity, 0);
  for (uint32_t k = 0; k < table.used; ++k) {
    uint32_t place = hash(k) & table.mask;
    while (slots[place]) place = (place + 1) & table.mask;
    slots[place] = k + 1;
  }
}

void Sort(Container& list, ItemShape shape, const Container& keys, int key_words, uint64_t floats,
          bool reverse) {
  struct Entry {
    int64_t first;  // The rank of the key's first word, which mostly decides.
    uint32_t position;
  };
  auto rank = [&](uint32_t position, int word) {
    const int64_t found =
        Rank(At(keys.items)[int64_t{position} * key_words + word], floats >> word & 1);
    return reverse ? ~found : found;
  };
  std::vector<Entry> entries(list.used);
  for (uint32_t k = 0; k < list.used; ++k) entries[k] = {rank(k, 0), k};
  auto is_less = [&](const Entry& a, const Entry& b) {
    if (a.first != b.first) return a.first < b.first;
    for (int word = 1; word < key_words; ++word) {
      if (rank(a.position, word) != rank(b.position, word))
        return rank(a.position, word) < rank(b.position, word);
    }
    return false;
  };
  // Often a list has been sorted before, and has had a few items appended since.
  const auto rest = std::ranges::is_sorted_until(entries, is_less);
  if (rest == entries.end()) return;
  std::stable_sort(rest, entries.end(), is_less);
  std::ranges::inplace_merge(entries, rest, is_less);
  std::vector<uint32_t> positions(list.used);
  std::ranges::transform(entries, positions.begin(), &Entry::position);
  Permute(list, shape, positions);
}

void Permute(Container& list, ItemShape shape, std::span<const uint32_t> positions) {
  const std::vector<int64_t> before(At(list.items), Item(list, shape, list.used));
  int64_t* to = At(list.items);
  for (const int64_t position : positions) {
    for (int word = 0; word < shape.words; ++word) *to++ = before[position * shape.words + word];
  }
}

}  // namespace docc::runtime
