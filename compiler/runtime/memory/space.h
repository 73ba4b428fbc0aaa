// A pool's addresses, and the pages behind them.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "compiler/runtime/memory/heap.h"

namespace docc::memory {

class Space {
 public:
  Space(Backend& backend, Blocks& blocks)
      : backend_(backend), blocks_(blocks), page_(backend.traits().page_bytes) {}
  ~Space();

  uint64_t reserved() const { return reserved_; }
  uint64_t moved() const { return moved_; }
  // Whether the last Grow failed because no addresses could be reserved.
  bool lacks_addresses() const { return lacks_addresses_; }
  // What can be reserved before the limit is reached.
  uint64_t Room(uint64_t limit) const {
    return RoundDown(limit - std::min(limit, reserved_), page_);
  }

  uint64_t capacity = 0, peak_reserved = 0;

  // Makes a block of the heap that has `size` bytes, and returns it, or null if the device is full.
  // Rather than reserve more than `allowance`, it waits for the heap's stream and uses idle pages.
  Block* Grow(Heap& heap, uint64_t size, uint64_t allowance);
  // What Trim would give back.
  uint64_t IdleBytes(const Heap& heap) const;
  // Gives back the heap's idle pages, after waiting for its stream.
  void Trim(Heap& heap);

 private:
  struct Reservation {
    uint64_t bytes;
    std::unordered_map<Address, Page> pages;
  };
  // A place for a new block, and how many of its bytes are in pages that are not mapped.
  struct Place {
    Address begin, end;
    uint64_t missing;
  };

  Block* AddReservation(uint64_t bytes);
  void DropReservation(Block* whole);
  std::unordered_map<Address, Page>& PagesAt(Address address);

  Block* GrowPlainly(Heap& heap, uint64_t size, uint64_t allowance);
  std::optional<Place> ChoosePlace(const Heap& heap, uint64_t size) const;
  void UnmapIdle(Heap& heap, uint64_t bytes, const Place& spared, std::vector<Page>& pages);
  void Unmap(Heap& heap, Block* block, Address begin, Address end, std::vector<Page>& pages);
  Block* Map(Heap& heap, const Place& place, std::vector<Page>& pages);
  void Destroy(std::vector<Page>& pages);
  void Count(uint64_t bytes);

  Backend& backend_;
  Blocks& blocks_;
  const uint64_t page_;
  uint64_t reserved_ = 0, moved_ = 0;
  bool lacks_addresses_ = false;
  std::map<Address, Reservation> reservations_;
  std::map<Address, Block*> unmapped_;
};

}  // namespace docc::memory
