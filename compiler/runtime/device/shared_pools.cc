#include "compiler/runtime/device/shared_pools.h"

#include <cmath>

namespace docc::runtime::gpu {

Pools::Pools(const std::string& path) {
  if (path.empty()) return;
  void* library = OpenLibrary(path);
  Bind(shared_, library, "docc_memory_shared");
  Bind(malloc_, library, "docc_memory_malloc");
  Bind(free_, library, "docc_memory_free");
  Bind(error_, library, "docc_memory_error");
}

// Moving a page waits for its stream. With infinite slack, that happens only if the device is full.
docc_memory_pool* Pools::Of(const Device& device) {
  const std::lock_guard lock(mutex_);
  docc_memory_pool*& pool = pools_[device.ordinal];
  if (pool) return pool;
  const docc_memory_options options{.backend = device.driver.vendor().memory_backend,
                                    .device = device.ordinal,
                                    .slack = INFINITY,
                                    .driver = device.driver.library().c_str()};
  if (shared_(&options, sizeof options, &pool)) throw Error(error_());
  return pool;
}

void* Pools::Allocate(const Stream& stream, size_t bytes) {
  void* address = nullptr;
  if (!shared_) return address;
  const int status = malloc_(Of(stream.device), bytes, stream.handle, &address);
  if (status == DOCC_MEMORY_FULL) throw OutOfMemory(bytes, error_());
  if (status && status != DOCC_MEMORY_CAPTURING) throw Error(error_());
  return address;
}

void Pools::Free(const Device& device, void* address) { free_(Of(device), address); }

}  // namespace docc::runtime::gpu
