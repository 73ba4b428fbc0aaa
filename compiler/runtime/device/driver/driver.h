// A vendor's driver, which is loaded at run time.
#pragma once

#include <map>
#include <mutex>

#include "compiler/runtime/device/driver/vendor.h"

namespace docc::runtime::gpu {

struct OutOfMemory : Error {
  OutOfMemory(size_t bytes, const std::string& message) : Error(message), bytes(bytes) {}
  size_t bytes;
};

// Must outlive all that it makes.
class Driver {
 public:
  // Throws Error if there is no device.
  Driver(const Vendor& vendor, std::string library);

  const Vendor& vendor() const { return vendor_; }
  const VendorCalls& calls() const { return *calls_; }
  const Api& api() const { return api_; }
  const std::string& library() const { return library_; }
  int device_count() const { return device_count_; }

  Device& Get(int ordinal);
  // The calling thread's device, or 0 if it has none.
  int CurrentOrdinal() const;
  int OrdinalOf(const void* address) const;
  // Whether work on the stream goes into a graph.
  bool IsCapturing(void* stream) const;
  // `Check` does this. Code that tolerates a failed call without `Check` must do it itself.
  void ForgetError() const { calls_->ForgetError(); }

  // Throws Error unless the call succeeds.
  template <typename... Parameters, typename... Arguments>
  void Call(const EntryPoint<Parameters...>& entry, Arguments... arguments) const {
    Check(entry.address(arguments...), entry.name);
  }
  void Check(int status, const char* name) const;

 private:
  const Vendor& vendor_;
  Api api_;
  std::unique_ptr<VendorCalls> calls_;
  std::string library_;
  int device_count_ = 0;
  std::mutex mutex_;
  std::map<int, Device> devices_;
};

// Makes a device the calling thread's, for as long as it lives.
class Current {
 public:
  explicit Current(const Device& device)
      : calls_(device.driver.calls()), entered_(calls_.Enter(device)) {}
  Current(const Current&) = delete;
  ~Current() { calls_.Leave(entered_); }

 private:
  const VendorCalls& calls_;
  const int entered_;
};

}  // namespace docc::runtime::gpu
