// The calls of both drivers that a memory pool makes: allocations, virtual memory and events.

#include <array>
#include <cstring>
#include <memory>

#include "compiler/runtime/device/emulator/current.h"
#include "compiler/runtime/device/emulator/machine.h"

namespace docc::emulator {
namespace {

// Both vendors' CUmemAllocationProp and CUmemAccessDesc.
struct Properties {
  int type, handle_types, location, device;

  bool IsValid() const { return type == 1 && !handle_types && location == 1; }
};
struct Access {
  int location, device, flags;
};

// Each record has a flag of its own, which its stream sets.
struct Event {
  int device;
  void* stream = nullptr;
  std::shared_ptr<bool> is_done = std::make_shared<bool>(true);
};

void* Pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

Status MemoryInfo(int device, size_t* free, size_t* total) {
  *free = Machine::Get()->memory.free_bytes(), *total = Memory::kCapacity;
  return device < 0 ? kInvalidContext : kSuccess;
}

// As in mapped pages, bytes exist only where the pool announces a block.
Status Allocate(int device, uintptr_t* address, size_t bytes) {
  const auto machine = Machine::Get();
  if (device < 0) return kInvalidContext;
  if (machine->memory.free_bytes() < bytes) return kOutOfMemory;
  return machine->memory.pages.Allocate(bytes, device, address);
}

void RequireUnused(Machine& machine, int device, uintptr_t address, size_t bytes) {
  if (!machine.memory.Overlaps(address, bytes)) return;
  machine.Enqueue(device, nullptr,
                  [] { return Fault{kIllegalAddress, "a page was unmapped while in use"}; });
}

// Unlike a real driver, this does not wait for the device, so a pool that relies on that faults.
Status Free(int device, uintptr_t address) {
  const auto machine = Machine::Get();
  const size_t bytes = machine->memory.pages.Free(address);
  if (!bytes) return kInvalidValue;
  RequireUnused(*machine.machine, device, address, bytes);
  return kSuccess;
}

Status Copy(int device, uintptr_t to, uintptr_t from, size_t bytes, void* stream) {
  const auto locked = Machine::Get();
  const Pages& pages = locked->memory.pages;
  if (!pages.MayCopy(to, device) || !pages.MayCopy(from, device)) return kInvalidValue;
  return locked->Enqueue(device, stream, [=, &machine = *locked.machine]() -> std::optional<Fault> {
    char *target = machine.Translate(Pointer(to), bytes),
         *source = machine.Translate(Pointer(from), bytes);
    if (!target || !source) return Fault{kIllegalAddress, "an overrun in a copy on the device"};
    std::memcpy(target, source, bytes);
    return std::nullopt;
  });
}

Status SynchronizeAll(int device) { return Machine::Get()->SynchronizeAll(device); }

Status SetCapturing(int device, void* stream, bool value) {
  const auto machine = Machine::Get();
  bool* flag = stream ? machine->Capturing(device, stream) : nullptr;
  if (flag) *flag = value;
  return flag ? kSuccess : kInvalidHandle;
}

Status IsCapturing(int device, void* stream, int* status) {
  const auto machine = Machine::Get();
  const bool* flag = machine->Capturing(device, stream);
  if (flag) *status = *flag;
  return flag ? kSuccess : kInvalidHandle;
}

Status CreateEvent(int device, Event** event, unsigned flags) {
  if (device < 0 || flags != 2) return kInvalidValue;
  *event = new Event{device};
  return kSuccess;
}

Status RecordEvent(int device, Event* event, void* stream) {
  if (event->device != device) return kInvalidHandle;
  const auto machine = Machine::Get();
  *event = {device, stream, std::make_shared<bool>(false)};
  return machine->Enqueue(device, stream,
                          [flag = event->is_done] { return *flag = true, std::nullopt; });
}

Status QueryEvent(int, Event* event) {
  const auto machine = Machine::Get();
  return *event->is_done ? kSuccess : kNotReady;
}

Status AwaitEvent(int, Event* event) {
  const auto machine = Machine::Get();
  return *event->is_done ? kSuccess : machine->Synchronize(event->device, event->stream);
}

Status DestroyEvent(int, Event* event) { return delete event, kSuccess; }

// The second device has no virtual memory.
Status Granularity(int, size_t* bytes, const Properties* properties, int option) {
  *bytes = Pages::kBytes;
  return !properties->IsValid() || option ? kInvalidValue
         : properties->device             ? kNotSupported
                                          : kSuccess;
}

Status Reserve(int, uintptr_t* address, size_t bytes, size_t alignment, uintptr_t hint,
               uint64_t flags) {
  if (alignment > Pages::kBytes || hint || flags) return kInvalidValue;
  return Machine::Get()->memory.pages.Reserve(bytes, address);
}

Status Unreserve(int, uintptr_t address, size_t bytes) {
  return Machine::Get()->memory.pages.Unreserve(address, bytes);
}

Status CreatePage(int, uint64_t* page, size_t bytes, const Properties* properties, uint64_t flags) {
  const auto machine = Machine::Get();
  if (!properties->IsValid() || bytes != Pages::kBytes || flags) return kInvalidValue;
  if (machine->memory.free_bytes() < bytes) return kOutOfMemory;
  *page = machine->memory.pages.Create(properties->device);
  return kSuccess;
}

Status DestroyPage(int, uint64_t page) { return Machine::Get()->memory.pages.Destroy(page); }

Status Map(int, uintptr_t address, size_t bytes, size_t offset, uint64_t page, uint64_t flags) {
  return offset || flags ? kInvalidValue : Machine::Get()->memory.pages.Map(address, bytes, page);
}

Status Unmap(int device, uintptr_t address, size_t bytes) {
  const auto machine = Machine::Get();
  RequireUnused(*machine.machine, device, address, bytes);
  return machine->memory.pages.Unmap(address, bytes);
}

Status SetAccess(int, uintptr_t address, size_t bytes, const Access* access, size_t count) {
  if (count != 1 || access->location != 1 || access->flags != 3) return kInvalidValue;
  return Machine::Get()->memory.pages.Allow(address, bytes, access->device);
}

}  // namespace

// All arguments are integers or pointers, which go in the same registers whatever their types.
#define DOCC_BOTH(cuda, hip, function)                                               \
  DOCC_DRIVER int cuda(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) { \
    return Forward(function, CurrentCudaDevice(), {a, b, c, d, e});                  \
  }                                                                                  \
  DOCC_DRIVER int hip(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) {  \
    return KeptByHip(Forward(function, CurrentHipDevice(), {a, b, c, d, e}));        \
  }

template <typename... Parameters>
static Status Forward(Status (*function)(int, Parameters...), int device,
                      std::array<uint64_t, 5> words) {
  return [&]<size_t... k>(std::index_sequence<k...>) {
    return function(device, (Parameters)words[k]...);
  }(std::index_sequence_for<Parameters...>());
}

DOCC_BOTH(cuMemGetInfo_v2, hipMemGetInfo, MemoryInfo)
DOCC_BOTH(cuMemAlloc_v2, hipMalloc, Allocate)
DOCC_BOTH(cuMemFree_v2, hipFree, Free)
DOCC_BOTH(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, Copy)
DOCC_BOTH(cuCtxSynchronize, hipDeviceSynchronize, SynchronizeAll)
DOCC_BOTH(cuStreamIsCapturing, hipStreamIsCapturing, IsCapturing)
DOCC_BOTH(cuEventCreate, hipEventCreateWithFlags, CreateEvent)
DOCC_BOTH(cuEventRecord, hipEventRecord, RecordEvent)
DOCC_BOTH(cuEventQuery, hipEventQuery, QueryEvent)
DOCC_BOTH(cuEventSynchronize, hipEventSynchronize, AwaitEvent)
DOCC_BOTH(cuEventDestroy_v2, hipEventDestroy, DestroyEvent)
DOCC_BOTH(cuMemGetAllocationGranularity, hipMemGetAllocationGranularity, Granularity)
DOCC_BOTH(cuMemAddressReserve, hipMemAddressReserve, Reserve)
DOCC_BOTH(cuMemAddressFree, hipMemAddressFree, Unreserve)
DOCC_BOTH(cuMemCreate, hipMemCreate, CreatePage)
DOCC_BOTH(cuMemRelease, hipMemRelease, DestroyPage)
DOCC_BOTH(cuMemMap, hipMemMap, Map)
DOCC_BOTH(cuMemUnmap, hipMemUnmap, Unmap)
DOCC_BOTH(cuMemSetAccess, hipMemSetAccess, SetAccess)

DOCC_DRIVER int docc_emulator_set_capturing(int device, void* stream, int value) {
  return SetCapturing(device, stream, value);
}

DOCC_DRIVER int docc_emulator_begin_block(int device, uintptr_t address, size_t bytes,
                                          void* stream) {
  const auto locked = Machine::Get();
  return locked->Enqueue(device, stream, [=, &memory = locked->memory]() -> std::optional<Fault> {
    if (memory.Carve(address, bytes, device)) return std::nullopt;
    return Fault{kIllegalAddress, "a pool's block is not mapped, or is still in use"};
  });
}

// The block goes when the last of the streams gets here.
DOCC_DRIVER int docc_emulator_end_block(int device, uintptr_t address, void* const* streams,
                                        size_t count) {
  const auto locked = Machine::Get();
  if (!count) locked->memory.Free(address);
  const auto left = std::make_shared<size_t>(count);
  for (size_t k = 0; k < count; ++k) {
    locked->Enqueue(device, streams[k], [=, &memory = locked->memory] {
      if (!--*left) memory.Free(address);
      return std::nullopt;
    });
  }
  return kSuccess;
}

}  // namespace docc::emulator
