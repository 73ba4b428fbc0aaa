#include "compiler/runtime/device/driver/driver.h"

#include <dlfcn.h>

#include <cstring>

namespace docc::runtime::gpu {

void* OpenLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw Error(dlerror());
  return library;
}

void* FindSymbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (!symbol) throw Error(std::string("the library is too old, as it lacks ") + name);
  return symbol;
}

Driver::Driver(Vendor vendor, std::string path) : vendor_(vendor), library_(std::move(path)) {
  void* library = OpenLibrary(library_);
  auto bind = [&](auto& entry, const char* cuda, const char* hip) {
    if (const char* name = vendor == Vendor::kCuda ? cuda : hip) Bind(entry, library, name);
  };
  bind(api_.init, "cuInit", "hipInit");
  bind(api_.device_count, "cuDeviceGetCount", "hipGetDeviceCount");
  bind(api_.current_device, "cuCtxGetDevice", "hipGetDevice");
  bind(api_.attribute, "cuDeviceGetAttribute", "hipDeviceGetAttribute");
  bind(api_.pointer_attribute, "cuPointerGetAttribute", "hipPointerGetAttribute");
  bind(api_.load_module, "cuModuleLoad", "hipModuleLoad");
  bind(api_.find_kernel, "cuModuleGetFunction", "hipModuleGetFunction");
  bind(api_.launch, "cuLaunchKernel", "hipModuleLaunchKernel");
  bind(api_.allocate, "cuMemAllocAsync", "hipMallocAsync");
  bind(api_.free, "cuMemFreeAsync", "hipFreeAsync");
  bind(api_.upload, "cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync");
  bind(api_.download, "cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync");
  bind(api_.fill, "cuMemsetD8Async", "hipMemsetD8Async");
  bind(api_.synchronize, "cuStreamSynchronize", "hipStreamSynchronize");
  bind(api_.is_capturing, "cuStreamIsCapturing", "hipStreamIsCapturing");
  bind(api_.cuDeviceGet, "cuDeviceGet", nullptr);
  bind(api_.cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", nullptr);
  bind(api_.push_context, "cuCtxPushCurrent_v2", nullptr);
  bind(api_.pop_context, "cuCtxPopCurrent_v2", nullptr);
  bind(api_.cuGetErrorString, "cuGetErrorString", nullptr);
  bind(api_.hipSetDevice, nullptr, "hipSetDevice");
  bind(api_.hipGetLastError, nullptr, "hipGetLastError");
  bind(api_.hipGetDeviceProperties, nullptr, "hipGetDevicePropertiesR0600");
  bind(api_.hipGetErrorString, nullptr, "hipGetErrorString");
  Call(api_.init, 0);
  Call(api_.device_count, &device_count_);
  if (!device_count_) throw Error("the driver finds no device");
}

void Driver::Check(int status, const char* name) const {
  if (!status) return;
  ForgetError();
  const char* text = nullptr;
  if (vendor_ == Vendor::kHip) text = api_.hipGetErrorString(status);
  if (vendor_ == Vendor::kCuda && api_.cuGetErrorString.address(status, &text)) text = nullptr;
  throw Error(std::string(name) + " failed with status " + std::to_string(status) + ": " +
              (text ? text : "unknown error"));
}

Device& Driver::Get(int ordinal) {
  const std::lock_guard lock(mutex_);
  if (const auto found = devices_.find(ordinal); found != devices_.end()) return found->second;
  Device device{*this, ordinal};
  if (vendor_ == Vendor::kCuda) {
    int handle, major, minor;
    Call(api_.cuDeviceGet, &handle, ordinal);
    Call(api_.cuDevicePrimaryCtxRetain, &device.context, handle);
    Call(api_.attribute, &device.multiprocessors, Api::kCudaMultiprocessors, handle);
    Call(api_.attribute, &major, Api::kCudaMajor, handle);
    Call(api_.attribute, &minor, Api::kCudaMinor, handle);
    device.architecture = "sm_" + std::to_string(10 * major + minor);
  } else {
    alignas(8) char properties[Api::kHipPropertiesBytes];
    Call(api_.attribute, &device.multiprocessors, Api::kHipMultiprocessors, ordinal);
    Call(api_.hipGetDeviceProperties, properties, ordinal);
    // Code that names no features, as in gfx90a:xnack-, runs with any.
    const char* name = properties + Api::kHipArchOffset;
    device.architecture.assign(name, std::strcspn(name, ":"));
  }
  return devices_.emplace(ordinal, device).first->second;
}

int Driver::CurrentOrdinal() const {
  int ordinal;
  if (!api_.current_device.address(&ordinal)) return ordinal;
  ForgetError();
  return 0;
}

int Driver::OrdinalOf(const void* address) const {
  int ordinal;
  Call(api_.pointer_attribute, &ordinal, Api::kPointerDevice, const_cast<void*>(address));
  return ordinal;
}

bool Driver::IsCapturing(void* stream) const {
  int status = 0;
  if (stream) Call(api_.is_capturing, stream, &status);
  return status;
}

void Driver::ForgetError() const {
  if (vendor_ == Vendor::kHip) api_.hipGetLastError.address();
}

Current::Current(const Device& device) : device_(device) {
  const Driver& driver = device.driver;
  if (driver.vendor() == Vendor::kCuda) {
    driver.Call(driver.api().push_context, device.context);
  } else {
    driver.Call(driver.api().current_device, &earlier_);
    driver.Call(driver.api().hipSetDevice, device.ordinal);
  }
}

// Either call undoes one that succeeded, so it fails only while the process is ending.
Current::~Current() {
  const Api& api = device_.driver.api();
  void* popped;
  device_.driver.vendor() == Vendor::kCuda ? api.pop_context.address(&popped)
                                           : api.hipSetDevice.address(earlier_);
}

}  // namespace docc::runtime::gpu
