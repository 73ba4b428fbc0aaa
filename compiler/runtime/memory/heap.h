// The free blocks of one stream, in lists by size: two-level segregated fit.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "compiler/runtime/memory/block.h"

namespace docc::memory {

class Heap {
 public:
  Heap(Backend& backend, Blocks& blocks, Stream stream)
      : backend_(backend), blocks_(blocks), stream_(stream) {}
  ~Heap() {
    if (event_) backend_.DestroyEvent(event_);
  }
  Heap(const Heap&) = delete;

  Stream stream() const { return stream_; }
  bool empty() const { return !rows_; }

  // A block of at least this size, or null. It may miss one that is hardly larger.
  Block* Find(uint64_t size) const {
    const int own = ListOf(size);
    int tries = kTries;
    for (Block* block = lists_[own]; block && tries--; block = block->next) {
      if (block->size >= size) return block;
    }
    int row = own / kColumns;
    uint32_t columns = columns_[row] & ~uint32_t{1} << own % kColumns;
    if (!columns) {
      const uint64_t rows = rows_ & ~uint64_t{1} << row;
      if (!rows) return nullptr;
      columns = columns_[row = std::countr_zero(rows)];
    }
    return lists_[row * kColumns + std::countr_zero(columns)];
  }

  // Joins it with its free neighbours, and returns the whole.
  Block* Add(Block* block) {
    if (block->right && block->right->IsFreeIn(this)) {
      Remove(block->right);
      blocks_.AbsorbRight(block);
    }
    if (block->left && block->left->IsFreeIn(this)) {
      Remove(block = block->left);
      blocks_.AbsorbRight(block);
    }
    Insert(block);
    return block;
  }

  // Takes a part out of a free block. The caller must give it another state.
  Block* Cut(Block* block, Address begin, Address end) {
    Remove(block);
    if (begin > block->address) {
      block = blocks_.Split(block, begin - block->address);
      Insert(block->left);
    }
    if (end < block->end()) Insert(blocks_.Split(block, end - begin));
    return block;
  }

  // Roughly from the smallest up.
  std::vector<Block*> AtLeast(uint64_t size) const;
  uint64_t Largest() const;
  void TakeAllOf(Heap& other);

  // Must come before a block that the stream has used is added. The default stream's event can
  // wait, but another stream may be gone by the time it is needed.
  void NoteUse(Stream used) {
    const Use use = !used ? kUnrecorded : backend_.IsCapturing(used) ? kUnknown : kRecorded;
    if (use == kRecorded) event_ = backend_.Record(event_, stream_);
    use_ = use;
  }
  // Whether the stream is done with all free blocks.
  bool IsIdle(bool waits);

  int64_t taken = 0;  // The blocks that are going to come back.

 private:
  static constexpr int kColumns = 32, kRows = 48, kTries = 4;

  static int ListOf(uint64_t size) {
    const uint64_t units = size / DOCC_MEMORY_ALIGNMENT;
    const int shift = std::bit_width(units | kColumns) - std::bit_width(unsigned{kColumns});
    return shift * kColumns + (units >> shift);
  }

  void Insert(Block* block) {
    const int list = ListOf(block->size);
    block->state = Block::kFree;
    block->heap = this;
    block->previous = nullptr;
    if ((block->next = lists_[list])) block->next->previous = block;
    lists_[list] = block;
    columns_[list / kColumns] |= uint32_t{1} << list % kColumns;
    rows_ |= uint64_t{1} << list / kColumns;
  }

  void Remove(Block* block) {
    if (block->next) block->next->previous = block->previous;
    if (block->previous) {
      block->previous->next = block->next;
    } else if (const int list = ListOf(block->size); !(lists_[list] = block->next)) {
      columns_[list / kColumns] &= ~(uint32_t{1} << list % kColumns);
      if (!columns_[list / kColumns]) rows_ &= ~(uint64_t{1} << list / kColumns);
    }
  }

  Backend& backend_;
  Blocks& blocks_;
  const Stream stream_;
  Event event_ = nullptr;
  // The state of the stream's last use of the free blocks. kUnknown is for a stream that was being
  // captured into a graph, as an event recorded there cannot be queried.
  enum Use { kDone, kRecorded, kUnrecorded, kUnknown } use_ = kDone;
  uint64_t rows_ = 0;
  uint32_t columns_[kRows] = {};
  Block* lists_[kRows * kColumns] = {};
};

}  // namespace docc::memory
