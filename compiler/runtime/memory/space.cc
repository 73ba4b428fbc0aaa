#include "compiler/runtime/memory/space.h"

#include <algorithm>

#include "compiler/runtime/os/os.h"

namespace docc::memory {
namespace {

// Addresses usually cost nothing, and are reserved for this many pages at least.
constexpr uint64_t kPagesInReservation = 16384;
// Under `ulimit -v` the rest of the process needs addresses too, so reserve at most 1/64 ahead.
constexpr uint64_t kPartsOfAddressLimit = 64;
// Without virtual memory, a block of less than half as many pages shares a reservation.
constexpr uint64_t kSharedPages = 8;

bool IsWhole(const Block* block) { return !block->left && !block->right; }

bool IsOpen(const Block* block, const Heap& heap) {
  return block && (block->state == Block::kUnmapped || block->IsFreeIn(&heap));
}

}  // namespace

Space::~Space() {
  for (const auto& [start, reservation] : reservations_) {
    for (const auto& [address, page] : reservation.pages) {
      backend_.Unmap(address, 1);
      backend_.DestroyPage(page);
    }
    backend_.Unreserve(start, reservation.bytes);
  }
}

Block* Space::AddReservation(uint64_t bytes) {
  const auto address = backend_.Reserve(bytes);
  // Without virtual memory, reserving on a GPU allocates, so a failure means that memory is full.
  lacks_addresses_ =
      !address && (backend_.traits().maps_pages || backend_.traits().kind == DOCC_MEMORY_MOCK);
  if (!address) return nullptr;
  reservations_[*address].bytes = bytes;
  return blocks_.New({.address = *address, .size = bytes, .state = Block::kUnmapped});
}

void Space::DropReservation(Block* whole) {
  backend_.Unreserve(whole->address, whole->size);
  reservations_.erase(whole->address);
  blocks_.Delete(whole);
}

std::unordered_map<Address, Page>& Space::PagesAt(Address address) {
  return std::prev(reservations_.upper_bound(address))->second.pages;
}

void Space::Count(uint64_t bytes) { peak_reserved = std::max(peak_reserved, reserved_ += bytes); }

void Space::Destroy(std::vector<Page>& pages) {
  for (const Page page : pages) backend_.DestroyPage(page);
  reserved_ -= pages.size() * page_;
  pages.clear();
}

// Tries both ends of each block in each run of free and unmapped ones.
std::optional<Space::Place> Space::ChoosePlace(const Heap& heap, uint64_t size) const {
  std::optional<Place> best;
  auto consider = [&](const Block* block, bool rightwards) {
    const Address begin = rightwards ? block->address : block->end() - size, end = begin + size;
    uint64_t missing = 0;
    for (uint64_t covered = 0; covered < size; block = rightwards ? block->right : block->left) {
      if (!IsOpen(block, heap)) return;
      if (block->state == Block::kUnmapped)
        missing += std::min(block->size, RoundUp(size - covered, page_));
      covered += block->size;
    }
    if (!best || missing < best->missing) best = {begin, end, missing};
  };
  for (const auto& [address, gap] : unmapped_) {
    consider(IsOpen(gap->left, heap) ? gap->left : gap, true);
    if (IsOpen(gap->right, heap)) consider(gap->right, false);
  }
  return best;
}

void Space::Unmap(Heap& heap, Block* block, Address begin, Address end, std::vector<Page>& pages) {
  auto& mapped = PagesAt(begin);
  for (Address at = begin; at < end; at += page_) pages.push_back(mapped.extract(at).mapped());
  backend_.Unmap(begin, (end - begin) / page_);
  Block* gap = heap.Cut(block, begin, end);
  gap->state = Block::kUnmapped;
  if (gap->right && gap->right->state == Block::kUnmapped) {
    unmapped_.erase(end);
    blocks_.AbsorbRight(gap);
  }
  if (gap->left && gap->left->state == Block::kUnmapped) return blocks_.AbsorbRight(gap->left);
  unmapped_[begin] = gap;
}

// Small holes go first, as they are the least likely to serve a request where they are.
void Space::UnmapIdle(Heap& heap, uint64_t bytes, const Place& spared, std::vector<Page>& pages) {
  for (Block* block : heap.AtLeast(page_)) {
    Address begin = RoundUp(block->address, page_), end = RoundDown(block->end(), page_);
    if (block->address < spared.end && spared.begin < block->end()) {
      if (spared.end < block->end()) {
        begin = RoundUp(spared.end, page_);
      } else {
        end = RoundDown(spared.begin, page_);
      }
    }
    if (begin >= end) continue;
    begin = end - std::min(end - begin, bytes);
    heap.IsIdle(true);
    Unmap(heap, block, begin, end, pages);
    if (!(bytes -= end - begin)) return;
  }
}

// Maps `pages` into the unmapped parts of the range, and returns the merged free block, or null.
Block* Space::Map(Heap& heap, const Place& place, std::vector<Page>& pages) {
  Block* whole = nullptr;
  while (!pages.empty()) {
    Block* gap = std::prev(unmapped_.lower_bound(place.end))->second;
    const Address begin = std::max(gap->address, RoundDown(place.begin, page_));
    const Address end = std::min(gap->end(), RoundUp(place.end, page_));
    if (!backend_.Map(begin, std::span(pages).last((end - begin) / page_))) return nullptr;
    auto& mapped = PagesAt(begin);
    for (Address at = end; at > begin; pages.pop_back()) mapped[at -= page_] = pages.back();
    if (end < gap->end()) unmapped_[end] = blocks_.Split(gap, end - gap->address);
    if (begin > gap->address) gap = blocks_.Split(gap, begin - gap->address);
    unmapped_.erase(begin);
    whole = heap.Add(gap);
  }
  return whole;
}

Block* Space::GrowPlainly(Heap& heap, uint64_t size, uint64_t allowance) {
  const uint64_t exact = RoundUp(size, page_);
  const bool shares = size > page_ / 2 && size < kSharedPages / 2 * page_;
  if (reserved_ + exact > allowance) Trim(heap);
  const uint64_t bytes =
      shares && reserved_ + kSharedPages * page_ <= allowance ? kSharedPages * page_ : exact;
  Block* block = bytes <= Room(capacity) ? AddReservation(bytes) : nullptr;
  if (!block) return nullptr;
  Count(bytes);
  return heap.Add(block);
}

Block* Space::Grow(Heap& heap, uint64_t size, uint64_t allowance) {
  lacks_addresses_ = false;
  if (const auto fitting = heap.AtLeast(size); !fitting.empty()) return fitting[0];
  allowance = std::min(allowance, capacity);
  if (!backend_.traits().maps_pages) return GrowPlainly(heap, size, allowance);
  std::optional<Place> place = ChoosePlace(heap, size);
  if (!place) {
    const uint64_t exact = RoundUp(size, page_);
    const uint64_t ahead = std::min(kPagesInReservation * page_,
                                    RoundDown(os::AddressLimit() / kPartsOfAddressLimit, page_));
    Block* gap = ahead > exact ? AddReservation(ahead) : nullptr;
    if (!gap) gap = AddReservation(exact);
    if (!gap) return nullptr;
    unmapped_[gap->address] = gap;
    place = ChoosePlace(heap, size);
  }
  struct Spare {
    ~Spare() { space.Destroy(pages); }
    Space& space;
    std::vector<Page> pages;
  } spare{*this};
  const uint64_t room = Room(allowance);
  if (place->missing > room) UnmapIdle(heap, place->missing - room, *place, spare.pages);
  const uint64_t moved = spare.pages.size() * page_, fresh = place->missing - moved;
  if (fresh > Room(capacity) || (fresh && fresh > backend_.FreeBytes())) return nullptr;
  while (spare.pages.size() * page_ < place->missing) {
    const auto page = backend_.CreatePage();
    if (!page) return nullptr;
    spare.pages.push_back(*page);
    Count(page_);
  }
  moved_ += moved;
  return Map(heap, *place, spare.pages);
}

uint64_t Space::IdleBytes(const Heap& heap) const {
  uint64_t bytes = 0;
  for (const Block* block : heap.AtLeast(page_)) {
    bytes += backend_.traits().maps_pages
                 ? RoundDown(block->end(), page_) - RoundUp(block->address, page_)
                 : block->size * IsWhole(block);
  }
  return bytes;
}

void Space::Trim(Heap& heap) {
  std::vector<Page> pages;
  if (backend_.traits().maps_pages) {
    UnmapIdle(heap, UINT64_MAX, {}, pages);
    Destroy(pages);
    std::erase_if(unmapped_, [&](const auto& entry) {
      return IsWhole(entry.second) && (DropReservation(entry.second), true);
    });
    return;
  }
  for (Block* block : heap.AtLeast(page_)) {
    if (!IsWhole(block)) continue;
    heap.IsIdle(true);
    reserved_ -= block->size;
    DropReservation(heap.Cut(block, block->address, block->end()));
  }
}

}  // namespace docc::memory
