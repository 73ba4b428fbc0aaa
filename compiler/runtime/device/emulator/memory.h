// Device memory. Its addresses are reserved but not mapped, so the host faults on them, and the
// bytes are kept elsewhere.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "compiler/runtime/device/emulator/pages.h"
#include "compiler/runtime/device/emulator/races.h"

namespace docc::emulator {

struct Allocation {
  uintptr_t begin;
  size_t size;
  int device;
  std::unique_ptr<char[]> data;
  History history;

  bool Holds(uintptr_t address, size_t bytes) const {
    return address - begin <= size && bytes <= size - (address - begin);
  }
  char* At(uintptr_t address) const { return data.get() + (address - begin); }
};

class Memory {
 public:
  static constexpr size_t kCapacity = size_t{8} << 30;

  Memory();

  // Zero if there is no room. New memory holds NaNs.
  uintptr_t Allocate(size_t bytes, int device);
  // An allocation within mapped pages. False if they are not mapped, or if it would overlap
  // another.
  bool Carve(uintptr_t address, size_t bytes, int device);
  bool Free(uintptr_t address);
  bool Overlaps(uintptr_t address, size_t bytes) const;

  // The allocation that holds all these bytes, or null.
  Allocation* Find(uintptr_t address, size_t bytes) {
    Allocation*& recent = recent_[address / 4096 % std::size(recent_)];
    return recent && recent->Holds(address, bytes) ? recent : recent = Search(address, bytes);
  }
  bool IsDeviceAddress(uintptr_t address) const;
  size_t live_bytes() const { return live_bytes_; }
  size_t free_bytes() const { return kCapacity - plain_bytes_ - pages.physical_bytes(); }

  Pages pages;

 private:
  static constexpr size_t kSpacing = 64 << 10;

  bool Add(uintptr_t address, size_t bytes, int device);
  Allocation* Search(uintptr_t address, size_t bytes);

  std::map<uintptr_t, Allocation> allocations_;
  Allocation* recent_[251] = {};
  uintptr_t next_;
  size_t live_bytes_ = 0, plain_bytes_ = 0;
};

}  // namespace docc::emulator
