// All that differs between GPU vendors. Code outside their folders asks this, and names no vendor.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "compiler/runtime/device/driver/api.h"
#include "compiler/runtime/memory/docc_memory.h"

namespace docc::runtime::gpu {

class Driver;

struct Device {
  Driver& driver;
  int ordinal;
  void* context;  // For the vendor's own use.
  int multiprocessors;
  std::string architecture;
};

// The operations in which drivers differ by more than a name.
class VendorCalls {
 public:
  virtual ~VendorCalls() = default;

  // Fills in the fields after the ordinal.
  virtual void Describe(Device& device) const = 0;
  // Makes the device the calling thread's current one. Given the result, `Leave` undoes that.
  virtual int Enter(const Device& device) const = 0;
  virtual void Leave(int entered) const = 0;
  // Null for an unknown status.
  virtual const char* ErrorText(int status) const = 0;
  // Clears the thread's last error, if the driver keeps one. PyTorch would take ours for its own.
  virtual void ForgetError() const {}
};

template <typename Calls>
std::unique_ptr<VendorCalls> LoadCalls(void* library) {
  return std::make_unique<Calls>(library);
}

struct Vendor {
  std::string_view target;                    // The name by which users choose it.
  const char* debug_variable;                 // If it is 1, each launch is waited for.
  int memory_backend;                         // Its number in docc_memory_options.
  std::span<const char* const> driver_names;  // The libraries to try if the caller names none.
  std::unique_ptr<VendorCalls> (*load_calls)(void* library);
  Api api;
  PoolApi pool;
  PagingApi paging;
  bool paging_is_reliable;
  BlasApi blas;
  bool blas_needs_handle_per_stream = false;
  // Corrects the names for the library's release. Throws Error if it is of no use on the device.
  void (*adapt_blas)(BlasApi& blas, void* library, const Device& device) = nullptr;
};

}  // namespace docc::runtime::gpu
