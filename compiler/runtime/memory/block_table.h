// Finds a live block by its address. It uses open addressing, as allocating a node for each entry
// would cost more than the rest of a call to the pool.
#pragma once

#include <utility>
#include <vector>

#include "compiler/runtime/memory/block.h"

namespace docc::memory {

class BlockTable {
 public:
  Block* Find(Address address) const { return slots_[Probe(address)].block; }

  // After this, one Insert cannot throw.
  void MakeRoom() {
    if (4 * count_ < slots_.size()) return;
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.block) slots_[Probe(slot.address)] = slot;
    }
  }

  void Insert(Block* block) {
    slots_[Probe(block->address)] = {block->address, block};
    ++count_;
  }

  // Backward-shift deletion: later entries fill the gap, so that no probe sequence ends early.
  void Erase(Address address) {
    size_t gap = Probe(address);
    for (size_t at = Wrap(gap + 1); slots_[at].block; at = Wrap(at + 1)) {
      if (Wrap(at - Home(slots_[at].address)) >= Wrap(at - gap)) {
        slots_[gap] = slots_[at];
        gap = at;
      }
    }
    slots_[gap] = {};
    --count_;
  }

  std::vector<const Block*> All() const {
    std::vector<const Block*> all;
    for (const Slot& slot : slots_) {
      if (slot.block) all.push_back(slot.block);
    }
    return all;
  }

 private:
  struct Slot {
    Address address;
    Block* block;
  };

  size_t Wrap(size_t position) const { return position & ~uint64_t{0} >> shift_; }
  size_t Home(Address address) const {
    return address / DOCC_MEMORY_ALIGNMENT * 0x9e3779b97f4a7c15 >> shift_;
  }
  size_t Probe(Address address) const {
    size_t at = Home(address);
    while (slots_[at].block && slots_[at].address != address) at = Wrap(at + 1);
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  int shift_ = 64 - 6;
  size_t count_ = 0;
};

}  // namespace docc::memory
