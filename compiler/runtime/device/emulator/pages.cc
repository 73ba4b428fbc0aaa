#include "compiler/runtime/device/emulator/pages.h"

namespace docc::emulator {

Status Pages::Reserve(size_t bytes, uintptr_t* address) {
  if (!bytes || bytes % kBytes) return kInvalidValue;
  // As a driver may, it does not align.
  uintptr_t start = (begin_ / kBytes + 1) * kBytes + 4096;
  for (const auto& [other, size] : reservations_) {
    if (other - start >= bytes) break;
    start = other + size;
  }
  if (start > end_ || bytes > end_ - start) return kOutOfMemory;
  reservations_[*address = start] = bytes;
  return kSuccess;
}

Status Pages::Unreserve(uintptr_t address, size_t bytes) {
  const auto found = reservations_.find(address);
  if (found == reservations_.end() || found->second != bytes ||
      mapped_.lower_bound(address) != mapped_.lower_bound(address + bytes)) {
    return kInvalidValue;
  }
  reservations_.erase(found);
  return kSuccess;
}

uint64_t Pages::Create(int device) {
  pages_[next_page_] = {device};
  return next_page_++;
}

Status Pages::Destroy(uint64_t page) {
  if (!pages_.contains(page) || pages_.at(page).is_mapped) return kInvalidValue;
  pages_.erase(page);
  return kSuccess;
}

Status Pages::Map(uintptr_t address, size_t bytes, uint64_t handle) {
  const auto after = reservations_.upper_bound(address);
  const bool is_reserved = after != reservations_.begin() &&
                           address - std::prev(after)->first < std::prev(after)->second;
  if (!is_reserved || address % kBytes || bytes != kBytes || mapped_.contains(address) ||
      !pages_.contains(handle) || pages_.at(handle).is_mapped) {
    return kInvalidValue;
  }
  Page& page = pages_.at(handle);
  page = {page.device, true};
  mapped_[address] = &page;
  return kSuccess;
}

Status Pages::Unmap(uintptr_t address, size_t bytes) {
  if (bytes != kBytes || !mapped_.contains(address)) return kInvalidValue;
  mapped_.extract(address).mapped()->is_mapped = false;
  return kSuccess;
}

Status Pages::Allow(uintptr_t address, size_t bytes, int device) {
  for (uintptr_t at = address; at != address + bytes; at += kBytes) {
    if (!mapped_.contains(at) || mapped_.at(at)->device != device) return kInvalidValue;
    mapped_.at(at)->is_allowed = true;
  }
  return kSuccess;
}

Status Pages::Allocate(size_t bytes, int device, uintptr_t* address) {
  if (!bytes) return kInvalidValue;
  Plain plain{0, (bytes + kBytes - 1) / kBytes * kBytes, next_page_};
  if (const Status status = Reserve(plain.bytes + kBytes, &plain.reservation)) return status;
  *address = (plain.reservation / kBytes + 1) * kBytes;
  for (size_t offset = 0; offset < plain.bytes; offset += kBytes) {
    Page& page = pages_.at(Create(device));
    page.is_mapped = page.is_allowed = page.is_plain = true;
    mapped_[*address + offset] = &page;
  }
  plain_[*address] = plain;
  return kSuccess;
}

size_t Pages::Free(uintptr_t address) {
  if (!plain_.contains(address)) return 0;
  const Plain plain = plain_.extract(address).mapped();
  for (size_t k = 0; k < plain.bytes / kBytes; ++k) {
    mapped_.erase(address + k * kBytes);
    pages_.erase(plain.first_page + k);
  }
  reservations_.erase(plain.reservation);
  return plain.bytes;
}

bool Pages::MayCopy(uintptr_t address, int device) const {
  const auto found = mapped_.find(address / kBytes * kBytes);
  return found == mapped_.end() || found->second->is_plain || found->second->device == device;
}

int Pages::DeviceOf(uintptr_t address, size_t bytes) const {
  uintptr_t at = address / kBytes * kBytes;
  for (auto page = mapped_.find(at); page != mapped_.end() && page->first == at; ++page) {
    if (!page->second->is_allowed) break;
    if ((at += kBytes) - address >= bytes) return page->second->device;
  }
  return -1;
}

}  // namespace docc::emulator
