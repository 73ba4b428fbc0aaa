// Work on a device, in order. The device must be current, except in destructors.
#pragma once

#include <array>
#include <unordered_map>

#include "compiler/runtime/device/driver/driver.h"

namespace docc::runtime::gpu {

// A compiled set of kernels on one device. It is never unloaded.
class Module {
 public:
  Module(Device& device, const std::string& path, int warp);

  Device& device() const { return device_; }
  int warp() const { return warp_; }
  // Kernels are cached by the address of `name`, so that string must outlive the module.
  void* Kernel(const char* name);

 private:
  Device& device_;
  int warp_;
  void* handle_;
  std::mutex mutex_;
  std::unordered_map<const char*, void*> kernels_;
};

// Host memory must stay as it is, and where it is, until the stream has been synchronized.
struct Stream {
  Device& device;
  void* handle;

  void Upload(void* to, const void* from, size_t bytes) const;
  void Download(void* to, const void* from, size_t bytes) const;
  void Clear(void* to, size_t bytes) const;
  void Launch(void* kernel, std::array<unsigned, 2> blocks, unsigned threads, unsigned shared_bytes,
              void** arguments) const;
  // For a kernel of one argument that strides over its work, with blocks of the usual size.
  void LaunchStriding(void* kernel, long blocks, unsigned shared_bytes, void* argument) const;
  void Synchronize() const;
};

// Memory that is obtained and given back in the order of a stream.
class DeviceMemory {
 public:
  DeviceMemory(const Stream& stream, size_t bytes);
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  char* data() const { return static_cast<char*>(data_); }
  size_t size() const { return size_; }

 private:
  Stream stream_;
  size_t size_;
  void* data_;
  bool is_drivers_;
};

}  // namespace docc::runtime::gpu
