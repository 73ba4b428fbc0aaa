#include "compiler/runtime/device/emulator/machine.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <utility>

namespace docc::emulator {
namespace {

// A real driver's queues are finite too.
constexpr size_t kMaxWaiting = 1024;
constexpr int kMaxArguments = 512;

thread_local Fault last_fault;

uintptr_t Number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

bool Fits(const docc_dim3& grid, const docc_dim3& block, const Limits& limits) {
  const uint64_t threads = uint64_t{block.x} * block.y * block.z;
  return threads && block.x <= 1024 && block.y <= 1024 && block.z <= 64 && threads <= 1024 &&
         grid.x && grid.y && grid.z && grid.x < 1u << 31 && grid.y <= 65535 && grid.z <= 65535 &&
         uint64_t{grid.x} * block.x <= limits.threads_across;
}

}  // namespace

Machine::Locked Machine::Get() {
  static std::mutex mutex;
  static Machine* const machine = [] {
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
    return new Machine;
  }();
  return {std::unique_lock(mutex), machine};
}

// 0 and 1 name the default stream, and 2 the thread's own.
Machine::Stream* Machine::Find(int device, void* stream) {
  if (Number(stream) <= 2) {
    void* key = Number(stream) == 2 ? &last_fault : nullptr;
    return &streams_.try_emplace({device, key}, device).first->second;
  }
  const auto found = streams_.find({device, stream});
  return found == streams_.end() ? nullptr : &found->second;
}

Status Machine::CreateStream(int device, void** stream) {
  if (device < 0) return kInvalidContext;
  *stream = reinterpret_cast<void*>(next_stream_++);
  streams_.try_emplace({device, *stream}, device);
  return kSuccess;
}

Status Machine::DestroyStream(int device, void* stream) {
  const Status status = Number(stream) <= 2 ? kInvalidHandle : Synchronize(device, stream);
  if (Number(stream) > 2) streams_.erase({device, stream});
  return status;
}

void Machine::Drain(Stream& stream) {
  for (; !stream.queue.empty(); stream.queue.pop_front()) {
    std::optional<Fault> fault = stream.queue.front()();
    if (!stream.fault) stream.fault = std::move(fault);
  }
}

void Machine::Drain() {
  for (auto& [key, stream] : streams_) Drain(stream);
}

Status Machine::Synchronize(int device, void* handle) {
  if (device < 0) return kInvalidContext;
  Stream* stream = Find(device, handle);
  if (!stream) return kInvalidHandle;
  ++counters.synchronizations;
  Drain(*stream);
  if (!stream->fault) return kSuccess;
  last_fault = *std::exchange(stream->fault, std::nullopt);
  return last_fault.status;
}

Status Machine::SynchronizeAll(int device) {
  Status status = device < 0 ? kInvalidContext : kSuccess;
  for (auto& [key, stream] : streams_) {
    if (key.first != device) continue;
    Drain(stream);
    if (stream.fault) status = (last_fault = *std::exchange(stream.fault, std::nullopt)).status;
  }
  ++counters.synchronizations;
  return status;
}

bool* Machine::Capturing(int device, void* handle) {
  Stream* stream = device < 0 ? nullptr : Find(device, handle);
  return stream ? &stream->is_capturing : nullptr;
}

Status Machine::Enqueue(int device, void* handle, Work work) {
  if (device < 0) return kInvalidContext;
  Stream* stream = Find(device, handle);
  if (!stream) return kInvalidHandle;
  if (stream->queue.size() >= kMaxWaiting) Drain(*stream);
  stream->queue.push_back(std::move(work));
  return kSuccess;
}

Status Machine::Allocate(int device, void* handle, size_t bytes, void** address) {
  if (device < 0) return kInvalidContext;
  Stream* stream = Find(device, handle);
  if (!stream) return kInvalidHandle;
  // Memory that waits to be freed on this stream is as good as free.
  if (memory.live_bytes() + bytes > size_t{1} << 30) Drain(*stream);
  *address = reinterpret_cast<void*>(memory.Allocate(bytes, device));
  return *address ? kSuccess : kOutOfMemory;
}

Status Machine::Free(int device, void* stream, void* address) {
  const Allocation* found = memory.Find(Number(address), 0);
  if (!found || found->begin != Number(address)) return kInvalidValue;
  return Enqueue(device, stream, [=, this]() -> std::optional<Fault> {
    if (memory.Free(Number(address))) return std::nullopt;
    return Fault{kInvalidValue, "device memory was freed twice"};
  });
}

char* Machine::Translate(const void* address, size_t bytes) {
  const Allocation* found = memory.Find(Number(address), bytes);
  return found ? found->At(Number(address)) : nullptr;
}

Status Machine::Transfer(int device, void* stream, const void* address, size_t bytes,
                         std::function<void(char*)> move) {
  if (!Translate(address, bytes) && memory.pages.DeviceOf(Number(address), bytes) < 0)
    return kInvalidValue;
  return Enqueue(device, stream, [=, this]() -> std::optional<Fault> {
    char* data = Translate(address, bytes);
    if (!data)
      return Fault{kIllegalAddress, "a copy overran, or its memory was freed before it ran"};
    move(data);
    return std::nullopt;
  });
}

// Treats host memory as pinned: it is read when the stream reaches the copy, not at this call.
Status Machine::Upload(int device, void* stream, void* to, const void* from, size_t bytes) {
  if (memory.IsDeviceAddress(Number(from))) return kInvalidValue;
  ++counters.copies_to_device;
  counters.bytes_to_device += bytes;
  return Transfer(device, stream, to, bytes, [=](char* data) { std::memcpy(data, from, bytes); });
}

Status Machine::Download(int device, void* stream, void* to, const void* from, size_t bytes) {
  if (memory.IsDeviceAddress(Number(to))) return kInvalidValue;
  ++counters.copies_to_host;
  counters.bytes_to_host += bytes;
  return Transfer(device, stream, from, bytes, [=](char* data) { std::memcpy(to, data, bytes); });
}

Status Machine::Fill(int device, void* stream, void* to, unsigned char value, size_t bytes) {
  return Transfer(device, stream, to, bytes, [=](char* data) { std::memset(data, value, bytes); });
}

Status Machine::DeviceOf(const void* address, int* device) {
  const Allocation* found = memory.Find(Number(address), 1);
  *device = found ? found->device : memory.pages.DeviceOf(Number(address), 1);
  return *device < 0 ? kInvalidValue : kSuccess;
}

Status Machine::LoadModule(int device, const char* path, void** module) {
  if (device < 0) return kInvalidContext;
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library || !dlsym(library, "docc_now")) return kInvalidImage;
  *module = &modules_.emplace_back(library, device);
  return kSuccess;
}

Status Machine::FindKernel(void* handle, const char* name, void** kernel) {
  const Module& module = *static_cast<Module*>(handle);
  const void* code = dlsym(module.library, (std::string("export_") + name).c_str());
  if (!code) return kNotFound;
  *kernel = &kernels_.emplace_back(name, static_cast<const docc_export*>(code),
                                   static_cast<docc_emulation**>(dlsym(module.library, "docc_now")),
                                   module.device);
  return kSuccess;
}

Status Machine::Start(int device, void* stream, void* handle, docc_dim3 grid, docc_dim3 block,
                      size_t shared_bytes, void** arguments, const Limits& limits) {
  const auto* kernel = static_cast<const Kernel*>(handle);
  if (device < 0) return kInvalidContext;
  if (!kernel || kernel->device != device) return kInvalidHandle;
  if (!Fits(grid, block, limits) || shared_bytes > limits.shared_bytes ||
      kernel->code->argument_count * kernel->code->argument_words > kMaxArguments)
    return kInvalidValue;
  Launch launch{kernel, grid, block, shared_bytes};
  const int words = kernel->code->argument_words;
  launch.arguments.resize(kernel->code->argument_count * words);
  for (int k = 0; k < kernel->code->argument_count; ++k)
    std::memcpy(&launch.arguments[k * words], arguments[k], words * sizeof(unsigned long));
  if (const char* seed = std::getenv("DOCC_GPU_EMULATE_SEED"); seed && *seed)
    launch.seed = std::strtoull(seed, nullptr, 10) * 7919 + counters.launches + 1;
  launch.counts_transactions = transaction_counts > 0;
  ++counters.launches;
  return Enqueue(device, stream, [=, this, after = std::exchange(after_next_launch, nullptr)] {
    std::optional<Fault> fault = Run(launch, memory, counters);
    if (after) after();
    return fault;
  });
}

const char* Machine::Describe(int status) {
  if (status && status == last_fault.status) return last_fault.message.c_str();
  constexpr std::pair<Status, const char*> kTexts[] = {
      {kSuccess, "no error"},
      {kInvalidValue, "invalid argument"},
      {kOutOfMemory, "out of memory"},
      {kNotInitialized, "the driver is not initialized"},
      {kInvalidDevice, "no such device"},
      {kInvalidImage, "not a module for the emulator"},
      {kInvalidContext, "no context is current"},
      {kInvalidHandle, "a stream or kernel is unknown, or of another device"},
      {kNotFound, "no such kernel"},
      {kNotReady, "not ready"},
      {kIllegalAddress, "an illegal address"},
      {kLaunchFailed, "a kernel failed"},
      {kNotSupported, "not supported"},
  };
  for (const auto& [each, text] : kTexts) {
    if (each == status) return text;
  }
  return nullptr;
}

}  // namespace docc::emulator

using docc::emulator::Counters;
using docc::emulator::Machine;

// `change` is 1 where a count of transactions begins, and -1 where it ends. Returns the live bytes.
DOCC_DRIVER int64_t docc_emulator_count(Counters* counters, int change) {
  const auto machine = Machine::Get();
  machine->Drain();
  machine->transaction_counts += change;
  *counters = machine->counters;
  return machine->memory.live_bytes();
}

// Lets a test do what another thread might while a kernel runs. It must not call the driver.
DOCC_DRIVER void docc_emulator_after_next_launch(void (*act)()) {
  Machine::Get()->after_next_launch = act;
}
