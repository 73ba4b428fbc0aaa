#include "compiler/runtime/core/heap.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <vector>

#include "compiler/runtime/os/os.h"

namespace docc::runtime {

struct alignas(64) BlockHeader {
  void* memory;
  size_t capacity;
  BlockHeader* next;
  BlockHeader** link;  // What points at this block in its list.
  int references;
  std::atomic<int> shares;  // The references together count as one.
  void* object;             // With `drop`, what was adopted. Otherwise the holder.
  void (*drop)(void*);
  size_t bytes : 63;
  size_t offered : 1;  // The system may take its pages back.
};

namespace {

constexpr size_t kOverhead = 2 * sizeof(BlockHeader);
constexpr size_t kLarge = 128 << 10;
constexpr size_t kHuge = 4 << 20;

char* PageOf(uintptr_t address) { return reinterpret_cast<char*>(address & -os::PageBytes()); }

// Gives advice on the whole pages of a block. False if the system does not support it.
bool Advise(BlockHeader* block, os::Advice advice) {
  const uintptr_t start = reinterpret_cast<uintptr_t>(block + 1);
  char *first = PageOf(start + os::PageBytes() - 1), *last = PageOf(start + block->capacity);
  return os::Advise(first, last - first, advice);
}

// Fresh pages cost more than most loops over them, so some large blocks are kept for reuse.
class Spares {
 public:
  Spares() {
    os::AtFork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
               [] { Get().mutex_.unlock(); });
  }

  static Spares& Get() {
    static Spares& spares = *new Spares;
    return spares;
  }

  BlockHeader* Take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (size_t i = blocks_.size(); i-- > 0;) {
      const size_t capacity = blocks_[i]->capacity;
      if (capacity >= bytes && capacity - bytes <= bytes / 8) return Remove(i);
    }
    // The caller will allocate a new block, so free spares first to keep the peak low.
    ShrinkTo(kMaxHeld);
    return nullptr;
  }

  // Keeps a block of any size, as its call is likely to ask for it again. Trim applies the limits.
  void Give(BlockHeader* block) {
    const std::lock_guard lock(mutex_);
    block->offered = false;
    blocks_.push_back(block);
    bytes_ += block->capacity;
    held_ += block->capacity;
  }

  // Beyond kMaxHeld bytes, offers the pages of the oldest spares back to the system.
  void Trim() {
    if (held_ <= kMaxHeld) return;
    const std::lock_guard lock(mutex_);
    ShrinkTo(max_bytes_);
    for (BlockHeader* block : blocks_) {
      if (held_ <= kMaxHeld || block->offered) continue;
      if (!Advise(block, os::Advice::kMayReclaim)) return ShrinkTo(kMaxHeld);
      block->offered = true;
      held_ -= block->capacity;
    }
  }

 private:
  static constexpr size_t kMaxHeld = 64 << 20;
  static constexpr size_t kMaxCount = 32;

  BlockHeader* Remove(size_t position) {
    BlockHeader* block = blocks_[position];
    blocks_.erase(blocks_.begin() + position);
    bytes_ -= block->capacity;
    if (!block->offered) held_ -= block->capacity;
    return block;
  }

  void ShrinkTo(size_t bytes) {
    while (bytes_ > bytes || blocks_.size() > kMaxCount) std::free(Remove(0)->memory);
  }

  // Offered pages still count towards a limit on the address space.
  static size_t MaxBytes() {
    if (os::AddressLimit() != UINT64_MAX) return kMaxHeld;
    return std::clamp<size_t>(os::PhysicalBytes() / 16, kMaxHeld, size_t{1} << 30);
  }

  const size_t max_bytes_ = MaxBytes();
  std::mutex mutex_;
  std::vector<BlockHeader*> blocks_;  // Oldest first.
  size_t bytes_ = 0;
  std::atomic<size_t> held_ = 0;  // Those that are not offered.
};

BlockHeader* NewBlock(size_t bytes) {
  void* memory = bytes < size_t{1} << 62 ? std::malloc(bytes + kOverhead) : nullptr;
  if (!memory) return nullptr;
  const uintptr_t start = reinterpret_cast<uintptr_t>(memory);
  auto* block =
      new (reinterpret_cast<void*>((start + 63) & ~uintptr_t{63})) BlockHeader{memory, bytes};
  if (bytes >= kHuge) Advise(block, os::Advice::kUseHugePages);
  return block;
}

BlockHeader* Header(void* owner) { return static_cast<BlockHeader*>(owner) - 1; }

bool IsBlock(void* owner) { return owner && reinterpret_cast<uintptr_t>(owner) % 2 == 0; }

void DropShare(BlockHeader* block) {
  if (--block->shares) return;
  if (block->drop) block->drop(block->object);
  block->capacity < kLarge ? std::free(block->memory) : Spares::Get().Give(block);
}

void Unlink(BlockHeader* block) {
  *block->link = block->next;
  if (block->next) block->next->link = block->link;
  DropShare(block);
}

}  // namespace

BlockList::~BlockList() {
  while (first_) Unlink(first_);
  Spares::Get().Trim();
}

void* BlockList::Allocate(size_t bytes) {
  BlockHeader* block = bytes < kLarge ? nullptr : Spares::Get().Take(bytes);
  if (!block) block = NewBlock(bytes);
  if (!block) return nullptr;
  block->bytes = bytes;
  block->references = 1;
  block->shares.store(1, std::memory_order_relaxed);
  block->link = &first_;
  block->next = first_;
  if (first_) first_->link = &block->next;
  first_ = block;
  if (clears_) std::memset(static_cast<void*>(block + 1), 0, bytes);
  return block + 1;
}

void* BlockList::Adopt(void* object, void (*drop)(void*)) {
  void* owner = Allocate(0);
  if (owner) {
    Header(owner)->object = object;
    Header(owner)->drop = drop;
  }
  return owner;
}

void Retain(void* owner) {
  if (IsBlock(owner)) ++Header(owner)->references;
}

void Release(void* owner) {
  if (IsBlock(owner) && --Header(owner)->references == 0) Unlink(Header(owner));
}

int Discard(void* owner, bool is_written_next) {
  constexpr size_t kProbes = 8;
  if (!owner || Header(owner)->capacity < 2 * kHuge) return 0;
  const size_t bytes = Header(owner)->capacity;
  size_t resident = 0;
  for (size_t k = 0; is_written_next && k < kProbes; ++k) {
    const uintptr_t at = reinterpret_cast<uintptr_t>(owner) + bytes / (2 * kProbes) * (2 * k + 1);
    resident += os::IsResident(PageOf(at));
  }
  if (2 * resident > kProbes || !Advise(Header(owner), os::Advice::kReclaimNow)) return 0;
  // The advice left out the partial pages at both ends.
  const size_t page = os::PageBytes();
  std::memset(owner, 0, page);
  std::memset(static_cast<char*>(owner) + bytes - page, 0, page);
  return 1;
}

size_t Bytes(void* owner) { return Header(owner)->bytes; }

void Share(void* owner) { ++Header(owner)->shares; }

void Unshare(void* owner) {
  DropShare(Header(owner));
  Spares::Get().Trim();
}

void* AdoptedObject(void* owner, void (*drop)(void*)) {
  const BlockHeader* block = Header(owner);
  return block->drop && (!drop || block->drop == drop) ? block->object : nullptr;
}

void* Holder(void* owner) { return Header(owner)->object; }

void SetHolder(void* owner, void* holder) { Header(owner)->object = holder; }

}  // namespace docc::runtime
