// The kernels of one call, with the scalars and the failures that they leave on the device.
#pragma once

#include <optional>
#include <vector>

#include "compiler/runtime/core/call.h"
#include "compiler/runtime/device/abi.h"
#include "compiler/runtime/device/stream.h"

namespace docc::runtime::gpu {

// A check has failed in a kernel. `Queue::failure` tells which.
struct KernelFailed {};

// The host learns of a failure when it next waits. Kernels that start after one do nothing.
class Queue {
 public:
  Queue(const Stream& stream, Host& host) : stream_(stream), host_(host) {}

  const Stream& stream() const { return stream_; }
  const std::optional<docc_context>& failure() const { return failure_; }
  bool MayHaveFailed() const { return unchecked_ > 0; }

  void Launch(Module& module, const docc_launch& launch);
  // A product runs even after a failure.
  void Multiply(Module& module, const docc_products& products);
  void Upload(void* to, const void* from, size_t bytes);

  // Each of these throws KernelFailed, once, if it finds a failure.
  void Download(void* to, const void* from, size_t bytes);
  uint64_t Cell(int number);
  void AwaitChecks();
  void AwaitUploads();
  void Wait();

 private:
  void Wait(bool wants_state);

  Stream stream_;
  Host& host_;
  std::optional<DeviceMemory> state_, workspace_;
  std::vector<uint64_t> state_copy_;
  bool copy_is_current_ = false, uploading_ = false;
  long serial_ = 0;
  int unchecked_ = 0;  // The launches since the first that might have failed unseen.
  std::optional<docc_context> failure_;
};

}  // namespace docc::runtime::gpu
