#include "compiler/runtime/memory/pool.h"

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

namespace docc::memory {
namespace {

constexpr double kUsualSlack = 0.03;
// Moving so few pages would save nothing that matters.
constexpr uint64_t kLeastSlackPages = 8;

// Streams 0 and 1 are the default stream, and 2 is the per-thread stream, which synchronizes with
// it. One heap serves all three, as a free on stream 2 records an event on stream 0 at once.
const Stream kThreadStream = reinterpret_cast<Stream>(2);

Stream Plain(Stream stream) { return stream <= kThreadStream ? nullptr : stream; }

Stream StreamOf(const Block& block) {
  return block.is_on_thread_stream ? kThreadStream : block.heap->stream();
}

std::string InWords(uint64_t bytes) {
  char text[48];
  std::snprintf(text, sizeof text, "%.1f MiB", bytes / 1048576.0);
  return bytes < 1 << 20 ? std::to_string(bytes) + " bytes" : text;
}

}  // namespace

Pool::Pool(std::unique_ptr<Backend> backend, const docc_memory_options& options)
    : backend_(std::move(backend)), space_(*backend_, blocks_) {
  SetLimits(UINT64_MAX, kUsualSlack);
  SetLimits(options.capacity, options.slack);
  stats_.backend = backend_->traits().kind;
  stats_.device = options.device;
}

Pool::~Pool() {
  ReleaseLastFreed();
  if (backend_->traits().guard_bytes) {
    backend_->WaitForAll();
    for (const Block* block : live_.All()) backend_->WatchEnd(block->address, {});
  }
  if (space_.reserved()) backend_->WaitForAll();
  for (const auto& [block, others] : others_) {
    for (const Event event : others.events) backend_->DestroyEvent(event);
  }
}

Heap& Pool::HeapOf(Stream stream) {
  if (!recent_ || recent_->stream() != stream)
    recent_ = &heaps_.try_emplace(stream, *backend_, blocks_, stream).first->second;
  return *recent_;
}

Block* Pool::FindLive(Address address) const {
  Block* block = live_.Find(address);
  return block == latest_ ? nullptr : block;
}

Block* Pool::Live(Address address) const {
  if (Block* block = FindLive(address)) return block;
  char text[120];
  std::snprintf(text, sizeof text, "%#lx is not a live block of this pool. Was it freed already?",
                address);
  throw Failure(DOCC_MEMORY_INVALID, text);
}

uint64_t Pool::LargestFree() const {
  uint64_t largest = 0;
  for (const auto& [stream, heap] : heaps_) largest = std::max(largest, heap.Largest());
  return largest;
}

void Pool::Refuse(uint64_t bytes, const char* cause) {
  ++stats_.n_oom;
  ReleaseLastFreed();
  throw Failure(DOCC_MEMORY_FULL, "Out of memory for " + InWords(bytes) + ": " +
                                      InWords(stats_.live_bytes) + " live, " +
                                      InWords(space_.reserved()) +
                                      " reserved, largest free block " + InWords(LargestFree()) +
                                      ", capacity " + InWords(space_.capacity) + "." + cause);
}

uint64_t Pool::SizeFor(uint64_t bytes) {
  if (bytes > space_.capacity) Refuse(bytes);
  return RoundUp(std::max<uint64_t>(bytes, 1) + backend_->traits().guard_bytes,
                 DOCC_MEMORY_ALIGNMENT);
}

void Pool::CountLive(uint64_t more, uint64_t fewer) {
  stats_.live_bytes += more - fewer;
  if (stats_.live_bytes <= stats_.peak_live_bytes) return;
  stats_.peak_live_bytes = stats_.live_bytes;
  most_live_ = std::max(most_live_, stats_.live_bytes);
}

void Pool::Note(uint64_t kind, const Block& block, Stream stream) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  events_.push_back({kind, static_cast<uint64_t>(now.count()), block.address, block.requested(),
                     reinterpret_cast<uint64_t>(stream), space_.reserved()});
}

// Takes the free blocks of all streams that are done with theirs.
void Pool::Gather(Heap& heap, bool waits) {
  CollectWaiting(waits);
  std::erase_if(heaps_, [&](auto& entry) {
    Heap& other = entry.second;
    if (&other == &heap) return false;
    if (!other.empty() && other.IsIdle(waits)) heap.TakeAllOf(other);
    return other.empty() && !other.taken;
  });
}

Block* Pool::Refill(Heap& heap, uint64_t size, uint64_t bytes) {
  Gather(heap, false);
  const double live = std::max(most_live_, stats_.live_bytes + size);
  const double slack =
      std::max<double>(slack_ * live, kLeastSlackPages * backend_->traits().page_bytes);
  if (Block* block = space_.Grow(heap, size, std::min(live + slack, 0x1p62))) return block;
  ++stats_.n_retries;
  Gather(heap, true);
  if (Block* block = space_.Grow(heap, size, 0)) return block;
  space_.Trim(heap);
  if (!space_.lacks_addresses()) Refuse(bytes);
  // Trimming has also given back the addresses of idle reservations.
  if (Block* block = space_.Grow(heap, size, 0)) return block;
  Refuse(bytes, " The system refused to reserve more addresses. See `ulimit -v`.");
}

Block* Pool::Cut(uint64_t size, uint64_t bytes, Stream stream) {
  ReleaseLastFreed();
  Heap& heap = HeapOf(stream);
  live_.MakeRoom();
  Block* block = heap.Find(size);
  if (!block) block = Refill(heap, size, bytes);
  block = heap.Cut(block, block->address, block->address + size);
  block->state = Block::kLive;
  ++heap.taken;
  live_.Insert(block);
  return block;
}

Block* Pool::Take(uint64_t bytes, Stream stream) {
  if (stream && backend_->IsCapturing(stream))
    throw Failure(DOCC_MEMORY_CAPTURING,
                  "The pool cannot allocate while a graph is being captured.");
  const uint64_t size = SizeFor(bytes);
  const bool repeats = latest_ && latest_->size == size && latest_->heap->stream() == Plain(stream);
  Block* block = repeats ? std::exchange(latest_, nullptr) : Cut(size, bytes, Plain(stream));
  block->padding = size - bytes;
  block->is_on_thread_stream = stream == kThreadStream;
  ++stats_.n_allocations;
  CountLive(bytes, 0);
  if (backend_->traits().guard_bytes) backend_->WatchBegin(block->address, bytes, Plain(stream));
  if (is_recording_) Note(DOCC_MEMORY_ALLOCATED, *block, Plain(stream));
  return block;
}

Address Pool::Allocate(uint64_t bytes, Stream stream) {
  const std::lock_guard lock(mutex_);
  return Take(bytes, stream)->address;
}

void Pool::Release(Block* block) {
  --block->heap->taken;
  block->heap->Add(block);
}

void Pool::ReleaseLastFreed() {
  if (!latest_) return;
  live_.Erase(latest_->address);
  Release(std::exchange(latest_, nullptr));
}

void Pool::Give(Block* block) {
  Heap& heap = *block->heap;
  if (backend_->traits().guard_bytes) {
    std::vector streams =
        block->has_other_streams ? others_.at(block).streams : std::vector<Stream>();
    streams.push_back(heap.stream());
    backend_->WatchEnd(block->address, streams);
  }
  if (block->has_other_streams) {
    auto& [streams, events] = others_.at(block);
    if (std::ranges::any_of(streams, [&](Stream each) { return backend_->IsCapturing(each); }))
      throw Failure(DOCC_MEMORY_CAPTURING, "A stream that uses the block is being captured.");
    events.resize(streams.size());
    for (size_t i = 0; i < streams.size(); ++i) events[i] = backend_->Record(events[i], streams[i]);
  }
  heap.NoteUse(StreamOf(*block));
  if (is_recording_) Note(DOCC_MEMORY_FREED, *block, heap.stream());
  ++stats_.n_frees;
  stats_.live_bytes -= block->requested();
  if (block->has_other_streams) {
    live_.Erase(block->address);
    block->state = Block::kWaiting;
    waiting_.push_back(block);
  } else {
    ReleaseLastFreed();
    latest_ = block;
  }
}

void Pool::CollectWaiting(bool waits) {
  std::erase_if(waiting_, [&](Block* block) {
    for (auto& events = others_.at(block).events; !events.empty(); events.pop_back()) {
      if (!backend_->IsDone(events.back(), waits)) return false;
      backend_->DestroyEvent(events.back());
    }
    others_.erase(block);
    block->has_other_streams = false;
    Release(block);
    return true;
  });
}

void Pool::Free(Address address) {
  const std::lock_guard lock(mutex_);
  Give(Live(address));
}

bool Pool::ResizeInPlace(Block* block, uint64_t bytes) {
  const uint64_t size = SizeFor(bytes), before = block->requested();
  Heap& heap = *block->heap;
  if (block->has_other_streams || backend_->traits().guard_bytes) return false;
  if (size > block->size) {
    Block* right = block->right;
    if (!right || !right->IsFreeIn(&heap) || block->size + right->size < size) return false;
    heap.Cut(right, right->address, block->address + size);
    blocks_.AbsorbRight(block);
  } else if (size < block->size) {
    heap.NoteUse(StreamOf(*block));
    heap.Add(blocks_.Split(block, size));
  }
  block->padding = size - bytes;
  CountLive(bytes, before);
  return true;
}

Address Pool::Resize(Address address, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  Block* old = Live(address);
  ReleaseLastFreed();
  if (ResizeInPlace(old, bytes)) {
    if (is_recording_) Note(DOCC_MEMORY_RESIZED, *old, old->heap->stream());
    return address;
  }
  const Stream stream = StreamOf(*old);
  Block* block = Take(bytes, stream);
  try {
    backend_->Copy(block->address, address, std::min(bytes, old->requested()), Plain(stream));
    Give(old);
  } catch (...) {
    Give(block);
    throw;
  }
  return block->address;
}

bool Pool::RecordStream(Address address, Stream given) {
  const std::lock_guard lock(mutex_);
  Block* block = FindLive(address);
  const Stream stream = Plain(given);
  if (!block) return false;
  if (is_recording_) Note(DOCC_MEMORY_USED, *block, stream);
  if (stream == block->heap->stream()) {
    block->is_on_thread_stream |= given == kThreadStream;
    return true;
  }
  auto& streams = others_[block].streams;
  if (std::ranges::find(streams, stream) == streams.end()) streams.push_back(stream);
  return block->has_other_streams = true;
}

void Pool::Trim() {
  const std::lock_guard lock(mutex_);
  ReleaseLastFreed();
  Heap& heap = HeapOf(nullptr);
  Gather(heap, true);
  space_.Trim(heap);
}

docc_memory_stats Pool::Stats() {
  const std::lock_guard lock(mutex_);
  docc_memory_stats stats = stats_;
  stats.reserved_bytes = space_.reserved();
  stats.peak_reserved_bytes = space_.peak_reserved;
  ReleaseLastFreed();
  stats.largest_free_bytes = LargestFree();
  stats.capacity_bytes = space_.capacity;
  stats.available_bytes = std::min(space_.Room(space_.capacity), backend_->FreeBytes());
  for (const auto& [stream, heap] : heaps_) stats.available_bytes += space_.IdleBytes(heap);
  stats.moved_bytes = space_.moved();
  return stats;
}

void Pool::SetLimits(uint64_t capacity, double slack) {
  if (!(slack >= 0)) throw Failure(DOCC_MEMORY_INVALID, "The slack must be 0 or greater.");
  const std::lock_guard lock(mutex_);
  if (slack) slack_ = slack;
  if (capacity) space_.capacity = std::min(capacity, backend_->traits().total_bytes);
}

void Pool::ResetPeaks() {
  const std::lock_guard lock(mutex_);
  stats_.peak_live_bytes = stats_.live_bytes;
  space_.peak_reserved = space_.reserved();
}

void Pool::SetRecording(bool on) {
  const std::lock_guard lock(mutex_);
  if (on && is_recording_) throw Failure(DOCC_MEMORY_INVALID, "The pool is recording already.");
  if (!(is_recording_ = on)) return;
  events_.clear();
  ReleaseLastFreed();
  std::vector<const Block*> live = live_.All();
  std::ranges::sort(live, {}, &Block::address);
  for (const Block* block : live) Note(DOCC_MEMORY_ALLOCATED, *block, block->heap->stream());
}

size_t Pool::TakeEvents(std::span<docc_memory_event> events) {
  const std::lock_guard lock(mutex_);
  const size_t count = std::min(events.size(), events_.size());
  std::copy_n(events_.begin(), count, events.begin());
  events_.erase(events_.begin(), events_.begin() + count);
  return count;
}

}  // namespace docc::memory
