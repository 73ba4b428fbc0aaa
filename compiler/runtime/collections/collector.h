// The memory of the lists, dicts and objects of one call, with a mark-and-sweep collector.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "compiler/runtime/core/call.h"

namespace docc::runtime {

// The address of a block, counted in words, so that generated code can use it as a subscript.
// Zero refers to nothing.
using Reference = int64_t;

template <typename T = int64_t>
T* At(Reference block) {
  return reinterpret_cast<T*>(block * sizeof(int64_t));
}

// A block is a row of items. Each has `words` words, and the first `references` of those refer to
// other blocks.
struct ItemShape {
  int words;
  int references;
};

// Only the calling thread uses it. All its memory goes with the list of blocks.
class Collector {
 public:
  explicit Collector(BlockList& memory) : memory_(memory) {}
  // The one that goes with a call. Throws std::bad_alloc.
  static Collector& Of(Context& context);

  // Its references are zero, and its other words are anything. Throws std::bad_alloc.
  Reference Allocate(uint32_t items, ItemShape shape);
  // For a block that nothing refers to any more, or zero.
  void Free(Reference block);
  // The block stands for an array, whose owner is its first word. It holds a reference to that for
  // as long as it lives.
  void Own(Reference block);

  // Frees what cannot be reached from the roots or from `held`. A root that is no block is ignored.
  void Collect(std::span<const Reference> roots);
  // In all pages and large blocks.
  int64_t ReservedWords() const;

  // The words that may be allocated before the next collection. Generated code reads it, and calls
  // Collect where it knows its roots.
  int64_t budget = kLeastBudget;
  // Little enough to stay in the second cache.
  static constexpr int64_t kLeastBudget = 32 << 10;

  // The copies of the caller's objects, and then the roots of the functions that wait for a callee.
  std::vector<Reference> held;
  // A block from which generated code learns where those copies are.
  Reference outside = 0;
  // When generated code had them ready, if it had to work on them.
  std::chrono::steady_clock::time_point start;

 private:
  // A block of up to this many words, its header included, lies in a page of blocks of its size.
  static constexpr int kSmall = 64;

  // The word before a block.
  struct Header {
    enum State : uint8_t { kFree, kInUse, kReached };

    uint32_t items;
    uint16_t words;
    uint8_t references;
    State state;

    // With the header, and with room for the link of a free block.
    int64_t BlockWords() const { return 1 + std::max<int64_t>(int64_t{items} * words, 1); }
  };
  struct Page {
    Reference first;
    int block_words;
    Reference End() const;
  };

  static Header& HeaderOf(Reference block) { return *At<Header>(block - 1); }
  Reference NewLargeBlock(int64_t words);
  void* Owner(size_t words);
  Reference NewPage();
  void AddPage(int block_words);
  void Recycle(Reference block, int block_words);
  bool IsInUse(Reference root) const;
  // These return the words that stay in use.
  int64_t SweepArrays();
  int64_t SweepPages();
  int64_t SweepLarge();

  BlockList& memory_;
  Reference free_[kSmall + 1] = {};  // By size. The first word of a free block has the next.
  std::vector<Page> pages_;
  std::vector<Reference> spare_pages_;  // Those that have no size of block.
  std::unordered_set<Reference> large_;
  std::vector<Reference> arrays_;
  void* last_owner_ = nullptr;
};

inline Reference Collector::Allocate(uint32_t items, ItemShape shape) {
  const Header header{items, static_cast<uint16_t>(shape.words),
                      static_cast<uint8_t>(shape.references), Header::kInUse};
  const int64_t words = header.BlockWords();
  Reference block;
  if (words <= kSmall) {
    if (!free_[words]) AddPage(words);
    block = free_[words];
    free_[words] = *At(block);
  } else {
    block = NewLargeBlock(words);
  }
  HeaderOf(block) = header;
  for (int k = 0; k < shape.references; ++k) {
    for (int64_t item = 0; item < items; ++item) At(block)[item * shape.words + k] = 0;
  }
  budget -= words;
  return block;
}

}  // namespace docc::runtime
