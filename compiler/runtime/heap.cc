#include "compiler/runtime/heap.h"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <vector>

namespace docc::runtime {

struct alignas(64) BlockHeader {
  void* memory;
  size_t capacity;
  BlockHeader* next;
  BlockHeader** link;  // What points at this block in its list.
  int references;
  std::atomic<int> shares;  // The references together count as one.
  void* object;
  void (*drop)(void*);
};

namespace {

constexpr size_t kOverhead = 2 * sizeof(BlockHeader);
constexpr size_t kLarge = 128 << 10;
constexpr size_t kHuge = 4 << 20;

// Fresh pages cost more than most loops over them, so some large blocks are kept for reuse.
class Spares {
 public:
  Spares() {
    pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
                   [] { Get().mutex_.unlock(); });
  }

  static Spares& Get() {
    static Spares& spares = *new Spares;
    return spares;
  }

  BlockHeader* Take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (size_t i = blocks_.size(); i-- > 0;) {
      BlockHeader* block = blocks_[i];
      if (block->capacity < bytes || block->capacity - bytes > bytes / 8) continue;
      blocks_.erase(blocks_.begin() + i);
      bytes_ -= block->capacity;
      return block;
    }
    TrimLocked();
    return nullptr;
  }

  // While its call runs, a block of any size is likely to be asked for again.
  void Give(BlockHeader* block) {
    const std::lock_guard lock(mutex_);
    blocks_.push_back(block);
    bytes_ += block->capacity;
  }

  void Trim() {
    if (bytes_ <= kMaxBytes) return;
    const std::lock_guard lock(mutex_);
    TrimLocked();
  }

 private:
  static constexpr size_t kMaxBytes = 64 << 20;
  static constexpr size_t kMaxCount = 32;

  void TrimLocked() {
    while (bytes_ > kMaxBytes || blocks_.size() > kMaxCount) {
      bytes_ -= blocks_.front()->capacity;
      std::free(blocks_.front()->memory);
      blocks_.erase(blocks_.begin());
    }
  }

  std::mutex mutex_;
  std::vector<BlockHeader*> blocks_;  // Oldest first.
  std::atomic<size_t> bytes_ = 0;
};

BlockHeader* NewBlock(size_t bytes) {
  void* memory = bytes < size_t{1} << 62 ? std::malloc(bytes + kOverhead) : nullptr;
  if (!memory) return nullptr;
  const uintptr_t start = reinterpret_cast<uintptr_t>(memory);
  if (bytes >= kHuge) {
    const uintptr_t page = (start + 4095) & ~uintptr_t{4095};
    madvise(reinterpret_cast<void*>(page), bytes - 4096, MADV_HUGEPAGE);
  }
  return new (reinterpret_cast<void*>((start + 63) & ~uintptr_t{63})) BlockHeader{memory, bytes};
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
  block->references = 1;
  block->shares.store(1, std::memory_order_relaxed);
  block->link = &first_;
  block->next = first_;
  if (first_) first_->link = &block->next;
  first_ = block;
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

void Share(void* owner) { ++Header(owner)->shares; }

void Unshare(void* owner) {
  DropShare(Header(owner));
  Spares::Get().Trim();
}

void* AdoptedObject(void* owner) { return Header(owner)->object; }

}  // namespace docc::runtime
