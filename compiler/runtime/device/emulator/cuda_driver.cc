// Emulates libcuda. A context is its device's number plus one.

#include <atomic>

#include "compiler/runtime/device/emulator/current.h"
#include "compiler/runtime/device/emulator/machine.h"

namespace docc::emulator {
namespace {

std::atomic<bool> initialized = false;
thread_local std::vector<int> contexts;

Status Known(int device) {
  return !initialized                       ? kNotInitialized
         : device < 0 || device >= kDevices ? kInvalidDevice
                                            : kSuccess;
}

}  // namespace

int CurrentCudaDevice() { return contexts.empty() ? -1 : contexts.back(); }

DOCC_DRIVER int cuInit(unsigned flags) {
  initialized = true;
  return flags ? kInvalidValue : kSuccess;
}

DOCC_DRIVER int cuGetErrorString(int status, const char** text) {
  return (*text = Machine::Describe(status)) ? kSuccess : kInvalidValue;
}

DOCC_DRIVER int cuDeviceGetCount(int* count) {
  *count = kDevices;
  return Known(0);
}

DOCC_DRIVER int cuDeviceGet(int* device, int ordinal) { return Known(*device = ordinal); }

DOCC_DRIVER int cuDeviceGetAttribute(int* value, int attribute, int device) {
  // The multiprocessors, and the two parts of the compute capability.
  *value = attribute == 16 ? kMultiprocessors : attribute == 75 ? 9 : attribute == 76 ? 0 : -1;
  return *value < 0 ? kInvalidValue : Known(device);
}

DOCC_DRIVER int cuDevicePrimaryCtxRetain(intptr_t* context, int device) {
  *context = device + 1;
  return Known(device);
}

DOCC_DRIVER int cuCtxPushCurrent_v2(intptr_t context) {
  if (Known(context - 1)) return kInvalidContext;
  contexts.push_back(context - 1);
  return kSuccess;
}

DOCC_DRIVER int cuCtxPopCurrent_v2(intptr_t* context) {
  if (contexts.empty()) return kInvalidContext;
  if (context) *context = contexts.back() + 1;
  contexts.pop_back();
  return kSuccess;
}

DOCC_DRIVER int cuCtxGetDevice(int* device) {
  return (*device = CurrentCudaDevice()) < 0 ? kInvalidContext : kSuccess;
}

DOCC_DRIVER int cuPointerGetAttribute(void* value, int attribute, void* address) {
  return attribute == 9 ? Machine::Get()->DeviceOf(address, static_cast<int*>(value))
                        : kInvalidValue;
}

DOCC_DRIVER int cuStreamCreate(void** stream, unsigned) {
  return Machine::Get()->CreateStream(CurrentCudaDevice(), stream);
}

DOCC_DRIVER int cuStreamDestroy_v2(void* stream) {
  return Machine::Get()->DestroyStream(CurrentCudaDevice(), stream);
}

DOCC_DRIVER int cuStreamSynchronize(void* stream) {
  return Machine::Get()->Synchronize(CurrentCudaDevice(), stream);
}

DOCC_DRIVER int cuMemAllocAsync(void** address, size_t bytes, void* stream) {
  return Machine::Get()->Allocate(CurrentCudaDevice(), stream, bytes, address);
}

DOCC_DRIVER int cuMemFreeAsync(void* address, void* stream) {
  return Machine::Get()->Free(CurrentCudaDevice(), stream, address);
}

DOCC_DRIVER int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void* stream) {
  return Machine::Get()->Upload(CurrentCudaDevice(), stream, to, from, bytes);
}

DOCC_DRIVER int cuMemcpyDtoHAsync_v2(void* to, void* from, size_t bytes, void* stream) {
  return Machine::Get()->Download(CurrentCudaDevice(), stream, to, from, bytes);
}

DOCC_DRIVER int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, void* stream) {
  return Machine::Get()->Fill(CurrentCudaDevice(), stream, to, value, bytes);
}

DOCC_DRIVER int cuModuleLoad(void** module, const char* path) {
  return Machine::Get()->LoadModule(CurrentCudaDevice(), path, module);
}

DOCC_DRIVER int cuModuleGetFunction(void** kernel, void* module, const char* name) {
  return Machine::Get()->FindKernel(module, name, kernel);
}

DOCC_DRIVER int cuLaunchKernel(void* kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                               unsigned by, unsigned bz, unsigned shared_bytes, void* stream,
                               void** arguments, void** extra) {
  if (extra) return kInvalidValue;
  return Machine::Get()->Start(CurrentCudaDevice(), stream, kernel, {gx, gy, gz}, {bx, by, bz},
                               shared_bytes, arguments, {48 << 10, UINT64_MAX});
}

}  // namespace docc::emulator
