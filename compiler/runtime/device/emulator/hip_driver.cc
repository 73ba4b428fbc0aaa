// Emulates libamdhip64.

#include <cstring>
#include <utility>

#include "compiler/runtime/device/emulator/current.h"
#include "compiler/runtime/device/emulator/machine.h"

namespace docc::emulator {
namespace {

thread_local int current = 0;
thread_local Status last_error = kSuccess;

Status Known(int device) { return device < 0 || device >= kDevices ? kInvalidDevice : kSuccess; }

}  // namespace

int CurrentHipDevice() { return current; }

Status KeptByHip(Status status) { return status ? last_error = status : status; }

DOCC_DRIVER int hipGetLastError() { return std::exchange(last_error, kSuccess); }

DOCC_DRIVER int hipInit(unsigned flags) { return flags ? kInvalidValue : kSuccess; }

DOCC_DRIVER const char* hipGetErrorString(int status) {
  const char* text = Machine::Describe(status);
  return text ? text : "unknown error";
}

DOCC_DRIVER int hipGetDeviceCount(int* count) {
  *count = kDevices;
  return kSuccess;
}

DOCC_DRIVER int hipGetDevice(int* device) {
  *device = current;
  return kSuccess;
}

DOCC_DRIVER int hipSetDevice(int device) {
  if (!Known(device)) current = device;
  return KeptByHip(Known(device));
}

DOCC_DRIVER int hipDeviceGetAttribute(int* value, int attribute, int device) {
  *value = kMultiprocessors;
  return KeptByHip(attribute == 63 ? Known(device) : kInvalidValue);
}

// Of the structure, only gcnArchName is filled in.
DOCC_DRIVER int hipGetDevicePropertiesR0600(char* properties, int device) {
  std::memset(properties, 0, 1472);
  std::strcpy(properties + 1160, "gfx942:sramecc+:xnack-");
  return KeptByHip(Known(device));
}

DOCC_DRIVER int hipPointerGetAttribute(void* value, int attribute, void* address) {
  return KeptByHip(attribute == 9 ? Machine::Get()->DeviceOf(address, static_cast<int*>(value))
                                  : kInvalidValue);
}

DOCC_DRIVER int hipStreamCreateWithFlags(void** stream, unsigned) {
  return KeptByHip(Machine::Get()->CreateStream(current, stream));
}

DOCC_DRIVER int hipStreamDestroy(void* stream) {
  return KeptByHip(Machine::Get()->DestroyStream(current, stream));
}

DOCC_DRIVER int hipStreamSynchronize(void* stream) {
  return KeptByHip(Machine::Get()->Synchronize(current, stream));
}

DOCC_DRIVER int hipMallocAsync(void** address, size_t bytes, void* stream) {
  return KeptByHip(Machine::Get()->Allocate(current, stream, bytes, address));
}

DOCC_DRIVER int hipFreeAsync(void* address, void* stream) {
  return KeptByHip(Machine::Get()->Free(current, stream, address));
}

DOCC_DRIVER int hipMemcpyHtoDAsync(void* to, const void* from, size_t bytes, void* stream) {
  return KeptByHip(Machine::Get()->Upload(current, stream, to, from, bytes));
}

DOCC_DRIVER int hipMemcpyDtoHAsync(void* to, void* from, size_t bytes, void* stream) {
  return KeptByHip(Machine::Get()->Download(current, stream, to, from, bytes));
}

DOCC_DRIVER int hipMemsetD8Async(void* to, unsigned char value, size_t bytes, void* stream) {
  return KeptByHip(Machine::Get()->Fill(current, stream, to, value, bytes));
}

DOCC_DRIVER int hipModuleLoad(void** module, const char* path) {
  return KeptByHip(Machine::Get()->LoadModule(current, path, module));
}

DOCC_DRIVER int hipModuleGetFunction(void** kernel, void* module, const char* name) {
  return KeptByHip(Machine::Get()->FindKernel(module, name, kernel));
}

DOCC_DRIVER int hipModuleLaunchKernel(void* kernel, unsigned gx, unsigned gy, unsigned gz,
                                      unsigned bx, unsigned by, unsigned bz, unsigned shared_bytes,
                                      void* stream, void** arguments, void** extra) {
  if (extra) return kInvalidValue;
  return KeptByHip(Machine::Get()->Start(current, stream, kernel, {gx, gy, gz}, {bx, by, bz},
                                         shared_bytes, arguments, {64 << 10, UINT32_MAX}));
}

}  // namespace docc::emulator
