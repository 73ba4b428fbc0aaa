// The C ABI: turns handles into pools, and exceptions into statuses.

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "compiler/runtime/core/lifetimes.h"
#include "compiler/runtime/memory/pools.h"

using namespace docc::memory;

namespace {

thread_local std::string last_error;

void Require(bool condition, const char* message) {
  if (!condition) throw Failure(DOCC_MEMORY_INVALID, message);
}

template <typename T>
T& Given(T* pointer) {
  Require(pointer, "An argument is null.");
  return *pointer;
}

Pool& Of(docc_memory_pool* pool) { return Given(reinterpret_cast<Pool*>(pool)); }
docc_memory_pool* Handle(Pool* pool) { return reinterpret_cast<docc_memory_pool*>(pool); }
Address Number(void* address) { return reinterpret_cast<Address>(address); }

template <typename Work>
int Guarded(Work work) {
  try {
    work();
    return DOCC_MEMORY_OK;
  } catch (const std::exception& error) {
    last_error = error.what();
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return failure ? failure->status : DOCC_MEMORY_FAILED;
  }
}

}  // namespace

int docc_memory_abi_version() { return DOCC_MEMORY_ABI_VERSION; }

const char* docc_memory_error() { return last_error.c_str(); }

int docc_memory_create(const docc_memory_options* options, size_t size, docc_memory_pool** pool) {
  return Guarded([&] {
    docc_memory_pool*& result = Given(pool);
    result = Handle(OpenPool(ReadOptions(options, size)).release());
  });
}

int docc_memory_shared(const docc_memory_options* options, size_t size, docc_memory_pool** pool) {
  return Guarded([&] { Given(pool) = Handle(&SharedPool(ReadOptions(options, size))); });
}

void docc_memory_destroy(docc_memory_pool* pool) {
  if (pool && !std::ranges::count(SharedPools(), &Of(pool))) delete &Of(pool);
}

int docc_memory_malloc(docc_memory_pool* pool, size_t bytes, void* stream, void** address) {
  return Guarded([&] {
    void*& result = Given(address);
    result = reinterpret_cast<void*>(Of(pool).Allocate(bytes, stream));
  });
}

int docc_memory_free(docc_memory_pool* pool, void* address) {
  return Guarded([&] {
    if (address) Of(pool).Free(Number(address));
  });
}

int docc_memory_realloc(docc_memory_pool* pool, void** address, size_t bytes) {
  return Guarded(
      [&] { *address = reinterpret_cast<void*>(Of(pool).Resize(Number(Given(address)), bytes)); });
}

int docc_memory_record_stream(docc_memory_pool* pool, void* address, void* stream) {
  return Guarded([&] {
    Require(Of(pool).RecordStream(Number(address), stream),
            "That is not a live block of this pool.");
  });
}

int docc_memory_trim(docc_memory_pool* pool) {
  return Guarded([&] { Of(pool).Trim(); });
}

int docc_memory_get_stats(docc_memory_pool* pool, docc_memory_stats* stats, size_t size) {
  return Guarded([&] {
    const docc_memory_stats own = Of(pool).Stats();
    std::memset(&Given(stats), 0, size);
    std::memcpy(stats, &own, std::min(size, sizeof own));
  });
}

int docc_memory_reset_peaks(docc_memory_pool* pool) {
  return Guarded([&] { Of(pool).ResetPeaks(); });
}

int docc_memory_set_limits(docc_memory_pool* pool, uint64_t capacity, double slack) {
  return Guarded([&] { Of(pool).SetLimits(capacity, slack); });
}

int docc_memory_set_recording(docc_memory_pool* pool, int on) {
  return Guarded([&] { Of(pool).SetRecording(on); });
}

int docc_memory_take_events(docc_memory_pool* pool, docc_memory_event* events, size_t* count) {
  return Guarded([&] { *count = Of(pool).TakeEvents({&Given(events), Given(count)}); });
}

int docc_memory_plan(const docc_memory_buffer* buffers, size_t count, int64_t alignment,
                     int64_t* offsets, int64_t* peak, int64_t* lower_bound) {
  return Guarded([&] {
    Require(peak && lower_bound && (!count || (buffers && offsets)), "An argument is null.");
    Require(alignment <= 1 << 30 && alignment > 0 && std::has_single_bit<uint64_t>(alignment),
            "The alignment must be a power of two, up to 2^30.");
    std::vector<docc::runtime::Lifetime> lifetimes;
    double total = 0;
    for (const auto& [bytes, first, last] : std::span(buffers, count)) {
      Require(bytes >= 0 && first <= last,
              "A buffer has a negative size, or ends before it begins.");
      Require((total += bytes) < 0x1p60, "The buffers add up to more than any memory.");
      lifetimes.push_back({bytes, first, last});
    }
    const auto placement =
        docc::runtime::Place(lifetimes, alignment, docc::runtime::Effort::kThorough);
    std::ranges::copy(placement.offsets, offsets);
    *peak = placement.bytes;
    *lower_bound = docc::runtime::MostAlive(lifetimes);
  });
}
