#include "compiler/runtime/device/driver/driver.h"

#include "compiler/runtime/os/os.h"

namespace docc::runtime::gpu {

void* OpenLibrary(const std::string& path) {
  void* library = os::OpenLibrary(path.c_str());
  if (!library) throw Error(os::LibraryError());
  return library;
}

void* FindSymbol(void* library, const char* name) {
  void* symbol = os::FindSymbol(library, name);
  if (!symbol) throw Error(std::string("the library is too old, as it lacks ") + name);
  return symbol;
}

Driver::Driver(const Vendor& vendor, std::string path)
    : vendor_(vendor), api_(vendor.api), library_(std::move(path)) {
  void* library = OpenLibrary(library_);
  api_.Load(library);
  calls_ = vendor.load_calls(library);
  Call(api_.init, 0);
  Call(api_.device_count, &device_count_);
  if (!device_count_) throw Error("the driver finds no device");
}

void Driver::Check(int status, const char* name) const {
  if (!status) return;
  ForgetError();
  const char* text = calls_->ErrorText(status);
  throw Error(std::string(name) + " failed with status " + std::to_string(status) + ": " +
              (text ? text : "unknown error"));
}

Device& Driver::Get(int ordinal) {
  const std::lock_guard lock(mutex_);
  if (const auto found = devices_.find(ordinal); found != devices_.end()) return found->second;
  Device device{*this, ordinal};
  calls_->Describe(device);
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

}  // namespace docc::runtime::gpu
