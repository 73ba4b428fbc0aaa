#include "compiler/runtime/memory/torch_hooks.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "compiler/runtime/memory/pools.h"
#include "compiler/runtime/os/os.h"

using namespace docc::memory;

namespace {

constexpr int kMaxDevices = 128;

std::mutex mutex;
docc_memory_options configured = {};
std::atomic<docc_memory_pool*> pools[kMaxDevices];

// Null on failure.
docc_memory_pool* PoolOf(int device) {
  if (device < 0 || device >= kMaxDevices) return nullptr;
  docc_memory_pool* pool = pools[device];
  if (pool) return pool;
  const std::lock_guard lock(mutex);
  docc_memory_options options = configured;
  options.device = device;
  if (docc_memory_shared(&options, sizeof options, &pool) ||
      docc_memory_set_limits(pool, options.capacity, options.slack)) {
    return nullptr;
  }
  return pools[device] = pool;
}

int Allocate(size_t bytes, int device, void* stream, void** address) {
  docc_memory_pool* pool = PoolOf(device);
  return pool ? docc_memory_malloc(pool, bytes, stream, address) : DOCC_MEMORY_FAILED;
}

// PyTorch calls these from destructors, so a failure is printed rather than thrown.
void Tell(int status) {
  if (status) std::fprintf(stderr, "docc.memory: %s\n", docc_memory_error());
}

}  // namespace

int docc_memory_torch_configure(const docc_memory_options* options, size_t size) {
  docc_memory_pool* pool;
  if (const int status = docc_memory_shared(options, size, &pool)) return status;
  const docc_memory_options given = ReadOptions(options, size);
  if (const int status = docc_memory_set_limits(pool, given.capacity, given.slack)) return status;
  const std::lock_guard lock(mutex);
  std::free(const_cast<char*>(configured.driver));
  configured = given;
  configured.driver = given.driver ? strdup(given.driver) : nullptr;
  for (auto& each : pools) each = nullptr;
  return DOCC_MEMORY_OK;
}

void* docc_memory_torch_alloc(size_t bytes, int device, void* stream) {
  void* address = nullptr;
  const int status = bytes ? Allocate(bytes, device, stream, &address) : DOCC_MEMORY_OK;
  if (!status) return address;
  // Libraries that search for a batch size look for PyTorch's own words.
  char message[512];
  std::snprintf(message, sizeof message, "%sdocc.memory: %s",
                status == DOCC_MEMORY_FULL ? "CUDA out of memory. " : "", docc_memory_error());
  docc::os::ThrowSystemRuntimeError(message);
}

void* docc_memory_torch_alloc_segment(size_t bytes, int device, void* stream) {
  void* address = nullptr;
  if (const int status = Allocate(bytes, device, stream, &address); status != DOCC_MEMORY_FULL)
    Tell(status);
  return address;
}

void docc_memory_torch_free(void* address, size_t, int device, void*) {
  // The driver may be gone while the process ends. PyTorch hears of other failures by itself.
  if (const int status = docc_memory_free(PoolOf(device), address); status != DOCC_MEMORY_FAILED)
    Tell(status);
}

// PyTorch also passes memory that is not ours, such as that of from_blob.
void docc_memory_torch_record_stream(void* address, void* stream) {
  for (Pool* pool : SharedPools()) {
    if (pool->RecordStream(reinterpret_cast<Address>(address), stream)) return;
  }
}

void docc_memory_torch_empty_cache() {
  for (Pool* pool : SharedPools())
    Tell(docc_memory_trim(reinterpret_cast<docc_memory_pool*>(pool)));
}
