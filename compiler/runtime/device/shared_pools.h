// The shared pools of libdocc_memory. It is loaded rather than linked, so that PyTorch and CuPy can
// have the same pools.
#pragma once

#include "compiler/runtime/device/stream.h"
#include "compiler/runtime/memory/docc_memory.h"

namespace docc::runtime::gpu {

class Pools {
 public:
  // With an empty path there are none.
  explicit Pools(const std::string& path);

  // Null if there are no pools, or the stream goes into a graph. Throws OutOfMemory or Error.
  void* Allocate(const Stream& stream, size_t bytes);
  // Ignores a failure: the driver is then broken or shutting down, which its next call reports.
  void Free(const Device& device, void* address);

 private:
  docc_memory_pool* Of(const Device& device);

  decltype(&docc_memory_shared) shared_ = nullptr;
  decltype(&docc_memory_malloc) malloc_;
  decltype(&docc_memory_free) free_;
  decltype(&docc_memory_error) error_;
  std::mutex mutex_;
  std::map<int, docc_memory_pool*> pools_;
};

}  // namespace docc::runtime::gpu
