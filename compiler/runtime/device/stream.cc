#include "compiler/runtime/device/stream.h"

#include <algorithm>

#include "compiler/runtime/device/geometry.h"
#include "compiler/runtime/device/toolkit.h"

namespace docc::runtime::gpu {

Module::Module(Device& device, const std::string& path, int warp) : device_(device), warp_(warp) {
  const Current current(device);
  device.driver.Call(device.driver.api().load_module, &handle_, path.c_str());
}

void* Module::Kernel(const char* name) {
  const std::lock_guard lock(mutex_);
  void*& kernel = kernels_[name];
  if (!kernel) device_.driver.Call(device_.driver.api().find_kernel, &kernel, handle_, name);
  return kernel;
}

void Stream::Upload(void* to, const void* from, size_t bytes) const {
  if (bytes) device.driver.Call(device.driver.api().upload, to, from, bytes, handle);
}

void Stream::Download(void* to, const void* from, size_t bytes) const {
  if (bytes) device.driver.Call(device.driver.api().download, to, from, bytes, handle);
}

void Stream::Clear(void* to, size_t bytes) const {
  device.driver.Call(device.driver.api().fill, to, 0, bytes, handle);
}

void Stream::Launch(void* kernel, std::array<unsigned, 2> blocks, unsigned threads,
                    unsigned shared_bytes, void** arguments) const {
  device.driver.Call(device.driver.api().launch, kernel, blocks[0], blocks[1], 1, threads, 1, 1,
                     shared_bytes, handle, arguments, nullptr);
}

void Stream::LaunchStriding(void* kernel, long blocks, unsigned shared_bytes,
                            void* argument) const {
  if (blocks == 0) return;
  Launch(kernel, {static_cast<unsigned>(std::min(blocks, kMaxBlocks)), 1}, DOCC_BLOCK, shared_bytes,
         &argument);
}

void Stream::Synchronize() const { device.driver.Call(device.driver.api().synchronize, handle); }

// Without a pool, or while the stream is being captured into a graph, the driver gives the memory.
DeviceMemory::DeviceMemory(const Stream& stream, size_t bytes)
    : stream_(stream), size_(bytes), data_(Toolkit::Of(stream).pools.Allocate(stream, bytes)) {
  if (!(is_drivers_ = !data_)) return;
  const Driver& driver = stream.device.driver;
  driver.Call(driver.api().allocate, &data_, std::max<size_t>(bytes, 1), stream.handle);
}

// Ignores a failure: the driver is then broken or shutting down, which its next call reports.
DeviceMemory::~DeviceMemory() {
  if (!is_drivers_) {
    Toolkit::Of(stream_).pools.Free(stream_.device, data_);
    return;
  }
  try {
    const Current current(stream_.device);
    stream_.device.driver.Call(stream_.device.driver.api().free, data_, stream_.handle);
  } catch (const Error&) {
  }
}

}  // namespace docc::runtime::gpu
