// Virtual memory: reserved addresses, and the physical pages that are mapped at them. It only keeps
// the books. The bytes belong to the blocks that a pool announces within the pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "compiler/runtime/device/emulator/status.h"

namespace docc::emulator {

class Pages {
 public:
  static constexpr size_t kBytes = 2 << 20;

  // For these addresses.
  Pages(uintptr_t begin, uintptr_t end) : begin_(begin), end_(end) {}

  Status Reserve(size_t bytes, uintptr_t* address);
  Status Unreserve(uintptr_t address, size_t bytes);
  uint64_t Create(int device);
  Status Destroy(uint64_t page);
  Status Map(uintptr_t address, size_t bytes, uint64_t page);
  Status Unmap(uintptr_t address, size_t bytes);
  Status Allow(uintptr_t address, size_t bytes, int device);

  // A plain allocation: whole pages, which are reserved, created and mapped at once.
  Status Allocate(size_t bytes, int device, uintptr_t* address);
  // Returns its size, or 0 if there is no such allocation.
  size_t Free(uintptr_t address);

  // A copy may reach another device's plain allocation, but not the pages that it has mapped.
  bool MayCopy(uintptr_t address, int device) const;
  // The device that may use all these bytes, or -1.
  int DeviceOf(uintptr_t address, size_t bytes) const;
  size_t physical_bytes() const { return pages_.size() * kBytes; }

 private:
  struct Page {
    int device;
    bool is_mapped = false, is_allowed = false;
    bool is_plain = false;
  };

  const uintptr_t begin_, end_;
  std::map<uintptr_t, size_t> reservations_;
  std::map<uint64_t, Page> pages_;
  std::map<uintptr_t, Page*> mapped_;
  struct Plain {
    uintptr_t reservation;
    size_t bytes;
    uint64_t first_page;
  };
  std::map<uintptr_t, Plain> plain_;
  uint64_t next_page_ = 1;
};

}  // namespace docc::emulator
