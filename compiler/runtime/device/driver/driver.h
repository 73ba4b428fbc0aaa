// The CUDA driver and the HIP runtime behind one interface. Both are loaded at run time.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

namespace docc::runtime::gpu {

enum class Vendor { kCuda, kHip };

struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};
struct OutOfMemory : Error {
  OutOfMemory(size_t bytes, const std::string& message) : Error(message), bytes(bytes) {}
  size_t bytes;
};

// An entry point, under its name in one vendor's library.
template <typename... Parameters>
struct EntryPoint {
  int (*address)(Parameters...) = nullptr;
  const char* name = nullptr;
};

// Throws Error if the library or an entry point is missing. Libraries are never unloaded.
void* OpenLibrary(const std::string& path);
void* FindSymbol(void* library, const char* name);

template <typename... Parameters>
void Bind(EntryPoint<Parameters...>& entry, void* library, const char* name) {
  entry = {reinterpret_cast<int (*)(Parameters...)>(FindSymbol(library, name)), name};
}

template <typename Function>
void Bind(Function*& function, void* library, const char* name) {
  function = reinterpret_cast<Function*>(FindSymbol(library, name));
}

// First what both vendors have, then CUDA's own, then HIP's.
struct Api {
  EntryPoint<unsigned> init;
  EntryPoint<int*> device_count;
  EntryPoint<int*> current_device;
  EntryPoint<int*, int, int> attribute;
  EntryPoint<void*, int, void*> pointer_attribute;
  EntryPoint<void**, const char*> load_module;
  EntryPoint<void**, void*, const char*> find_kernel;
  EntryPoint<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
             void**, void**>
      launch;
  EntryPoint<void**, size_t, void*> allocate;
  EntryPoint<void*, void*> free;
  EntryPoint<void*, const void*, size_t, void*> upload, download;
  EntryPoint<void*, unsigned char, size_t, void*> fill;
  EntryPoint<void*> synchronize;
  EntryPoint<void*, int*> is_capturing;

  EntryPoint<int*, int> cuDeviceGet;
  EntryPoint<void**, int> cuDevicePrimaryCtxRetain;
  EntryPoint<void*> push_context;
  EntryPoint<void**> pop_context;
  EntryPoint<int, const char**> cuGetErrorString;
  EntryPoint<int> hipSetDevice;
  EntryPoint<> hipGetLastError;
  EntryPoint<void*, int> hipGetDeviceProperties;
  const char* (*hipGetErrorString)(int) = nullptr;

  static constexpr int kOutOfMemory = 2, kPointerDevice = 9;
  static constexpr int kCudaMultiprocessors = 16, kCudaMajor = 75, kCudaMinor = 76;
  static constexpr int kHipMultiprocessors = 63, kHipPropertiesBytes = 1472, kHipArchOffset = 1160;
};

class Driver;

struct Device {
  Driver& driver;
  int ordinal;
  void* context;  // CUDA's primary one, which CuPy and PyTorch use too.
  int multiprocessors;
  std::string architecture;
};

// Must outlive all that it makes.
class Driver {
 public:
  // Throws Error if there is no device.
  Driver(Vendor vendor, std::string library);

  Vendor vendor() const { return vendor_; }
  const Api& api() const { return api_; }
  const std::string& library() const { return library_; }
  int device_count() const { return device_count_; }

  Device& Get(int ordinal);
  // The calling thread's device, or 0 if it has none.
  int CurrentOrdinal() const;
  int OrdinalOf(const void* address) const;
  // Whether work on the stream goes into a graph.
  bool IsCapturing(void* stream) const;
  // HIP keeps the last failure until it is asked for, and PyTorch would take ours for its own.
  // `Check` does this; whoever passes over a status without it must too.
  void ForgetError() const;

  // Throws Error unless the call succeeds.
  template <typename... Parameters, typename... Arguments>
  void Call(const EntryPoint<Parameters...>& entry, Arguments... arguments) const {
    Check(entry.address(arguments...), entry.name);
  }
  void Check(int status, const char* name) const;

 private:
  Vendor vendor_;
  Api api_;
  std::string library_;
  int device_count_ = 0;
  std::mutex mutex_;
  std::map<int, Device> devices_;
};

// Makes a device the calling thread's, for as long as it lives.
class Current {
 public:
  explicit Current(const Device& device);
  ~Current();
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  const Device& device_;
  int earlier_ = 0;
};

}  // namespace docc::runtime::gpu
