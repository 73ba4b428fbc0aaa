// The memory of arrays that generated code creates.
#pragma once

#include <cstddef>

namespace docc::runtime {

// An owner is the address of a block's data, which is aligned to 64 bytes. Generated code counts
// its references to a block on one thread; whoever else holds the block shares it, on any thread.

struct BlockHeader;

// The blocks that one thread of one call has references to. They are all dropped with the list,
// so a failed call needs no other cleaning up.
class BlockList {
 public:
  BlockList() = default;
  BlockList(const BlockList&) = delete;
  BlockList& operator=(const BlockList&) = delete;
  ~BlockList();

  // An owner with one reference, or null.
  void* Allocate(size_t bytes);
  // An owner without data that stands for someone else's memory, and calls drop(object) at its end.
  void* Adopt(void* object, void (*drop)(void*));
  // From now on, Allocate gives zeros, so that a capture cannot show what the memory held before.
  void ClearNewMemory() { clears_ = true; }

 private:
  BlockHeader* first_ = nullptr;
  bool clears_ = false;
};

// Both ignore null and the odd numbers that stand for arguments.
void Retain(void* owner);
void Release(void* owner);

// Fills a large block with zeros that take no memory until they are written, and returns 1. Returns
// 0, and does nothing, if the block is small, or if it `is_written_next` and most of its pages are
// there already: clearing those is quicker than faulting them in again.
int Discard(void* owner, bool is_written_next);

// What Allocate was asked for.
size_t Bytes(void* owner);

void Share(void* owner);
void Unshare(void* owner);
// What Adopt was given, or null. With `drop`, null too if it was given another.
void* AdoptedObject(void* owner, void (*drop)(void*) = nullptr);

// The host's object that stands for an allocated block, or null. The block does not keep it alive,
// and the host must clear it before it gives up its share.
void* Holder(void* owner);
void SetHolder(void* owner, void* holder);

}  // namespace docc::runtime
