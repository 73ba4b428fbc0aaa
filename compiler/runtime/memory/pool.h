// Hands out blocks of one device in the order of their streams. docc_memory.h has the contract.
#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "compiler/runtime/memory/block_table.h"
#include "compiler/runtime/memory/lock.h"
#include "compiler/runtime/memory/space.h"

namespace docc::memory {

class Pool {
 public:
  Pool(std::unique_ptr<Backend> backend, const docc_memory_options& options);
  ~Pool();

  Address Allocate(uint64_t bytes, Stream stream);
  void Free(Address address);
  Address Resize(Address address, uint64_t bytes);
  // Returns false if there is no such block.
  bool RecordStream(Address address, Stream stream);
  void Trim();

  docc_memory_stats Stats();
  void SetLimits(uint64_t capacity, double slack);
  void ResetPeaks();
  void SetRecording(bool on);
  size_t TakeEvents(std::span<docc_memory_event> events);

 private:
  // The streams of a block other than its heap's, and once it is freed their events.
  struct Others {
    std::vector<Stream> streams;
    std::vector<Event> events;
  };

  Heap& HeapOf(Stream stream);
  Block* FindLive(Address address) const;
  Block* Live(Address address) const;
  uint64_t SizeFor(uint64_t bytes);
  Block* Cut(uint64_t size, uint64_t bytes, Stream stream);
  Block* Take(uint64_t bytes, Stream stream);
  Block* Refill(Heap& heap, uint64_t size, uint64_t bytes);
  [[noreturn]] void Refuse(uint64_t bytes, const char* cause = "");
  bool ResizeInPlace(Block* block, uint64_t bytes);
  void Give(Block* block);
  void ReleaseLastFreed();
  void Release(Block* block);
  void CollectWaiting(bool waits);
  void Gather(Heap& heap, bool waits);
  void CountLive(uint64_t more, uint64_t fewer);
  uint64_t LargestFree() const;
  void Note(uint64_t kind, const Block& block, Stream stream);

  const std::unique_ptr<Backend> backend_;
  double slack_;
  Lock mutex_;
  Blocks blocks_;
  Space space_;
  BlockTable live_;
  // The block that was freed last stays in `live_`, unmerged, in case the next request has its
  // size. ReleaseLastFreed returns it to its heap.
  Block* latest_ = nullptr;
  std::unordered_map<Stream, Heap> heaps_;
  Heap* recent_ = nullptr;
  std::unordered_map<const Block*, Others> others_;
  std::list<Block*> waiting_;
  docc_memory_stats stats_ = {};
  uint64_t most_live_ = 0;  // ResetPeaks leaves this one.
  bool is_recording_ = false;
  std::deque<docc_memory_event> events_;
};

}  // namespace docc::memory
