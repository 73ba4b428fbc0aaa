// The backend for CUDA and HIP.

#include <dlfcn.h>

#include <algorithm>
#include <bit>

#include "compiler/runtime/memory/device_api.h"

namespace docc::memory {
namespace {

namespace gpu = runtime::gpu;

class Device : public Backend {
 public:
  Device(const docc_memory_options& options, const std::string& path, Paging paging)
      : driver_(options.backend == DOCC_MEMORY_CUDA ? gpu::Vendor::kCuda : gpu::Vendor::kHip, path),
        device_(driver_.Get(options.device)),
        library_(gpu::OpenLibrary(path)),
        properties_{.location = {.id = options.device}} {
    Bind(api_.memory_info, "cuMemGetInfo_v2", "hipMemGetInfo");
    Bind(api_.allocate, "cuMemAlloc_v2", "hipMalloc");
    Bind(api_.free, "cuMemFree_v2", "hipFree");
    Bind(api_.copy, "cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync");
    Bind(api_.wait_for_all, "cuCtxSynchronize", "hipDeviceSynchronize");
    Bind(api_.create_event, "cuEventCreate", "hipEventCreateWithFlags");
    Bind(api_.record_event, "cuEventRecord", "hipEventRecord");
    Bind(api_.query_event, "cuEventQuery", "hipEventQuery");
    Bind(api_.await_event, "cuEventSynchronize", "hipEventSynchronize");
    Bind(api_.destroy_event, "cuEventDestroy_v2", "hipEventDestroy");
    size_t free, total;
    Call(api_.memory_info, &free, &total);
    traits_ = {options.backend, total, kUsualPageBytes, true};
    traits_.maps_pages = !options.plain && Allows(paging) && CanMapPages();
    // With these, docc's emulator finds overruns and early reuse within the pool's memory.
    if (dlsym(library_, "docc_emulator_begin_block")) {
      gpu::Bind(begin_, library_, "docc_emulator_begin_block");
      gpu::Bind(end_, library_, "docc_emulator_end_block");
      traits_.guard_bytes = 4096;
    }
  }

  uint64_t FreeBytes() override {
    size_t free, total;
    Call(api_.memory_info, &free, &total);
    return free;
  }

  // HIP does not promise to align, so there is room for doing that here.
  std::optional<Address> Reserve(uint64_t bytes) override {
    Address start;
    if (!(traits_.maps_pages ? Try(api_.reserve, &start, bytes + traits_.page_bytes, 0, 0, 0)
                             : Try(api_.allocate, &start, bytes))) {
      return std::nullopt;
    }
    if (!traits_.maps_pages && start % DOCC_MEMORY_ALIGNMENT) {
      GiveBack(api_.free, start);
      throw gpu::Error("the driver gave memory that is not aligned");
    }
    const Address address = traits_.maps_pages ? RoundUp(start, traits_.page_bytes) : start;
    starts_[address] = start;
    return address;
  }
  void Unreserve(Address address, uint64_t bytes) override {
    const Address start = starts_.extract(address).mapped();
    traits_.maps_pages ? GiveBack(api_.unreserve, start, bytes + traits_.page_bytes)
                       : GiveBack(api_.free, start);
  }

  std::optional<Page> CreatePage() override {
    Page page;
    if (!Try(api_.create_page, &page, traits_.page_bytes, &properties_, 0)) return std::nullopt;
    return page;
  }
  void DestroyPage(Page page) override { GiveBack(api_.destroy_page, page); }

  bool Map(Address address, std::span<const Page> pages) override {
    const gpu::Current current(device_);
    const uint64_t size = traits_.page_bytes;
    const Access access{properties_.location};
    size_t mapped = 0;
    int status = 0;
    while (mapped < pages.size() &&
           !(status = api_.map.address(address + mapped * size, size, 0, pages[mapped], 0))) {
      ++mapped;
    }
    const char* name = status ? api_.map.name : api_.set_access.name;
    if (!status) status = api_.set_access.address(address, mapped * size, &access, 1);
    if (status) Unmap(address, mapped);
    return HadRoom(status, name);
  }
  // HIP unmaps only what one call has mapped.
  void Unmap(Address address, uint64_t pages) override {
    for (uint64_t i = 0; i < pages; ++i)
      GiveBack(api_.unmap, address + i * traits_.page_bytes, traits_.page_bytes);
  }

  void Copy(Address to, Address from, uint64_t bytes, Stream stream) override {
    if (bytes) Call(api_.copy, to, from, bytes, stream);
  }
  void WaitForAll() override { GiveBack(api_.wait_for_all); }
  bool IsCapturing(Stream stream) override {
    const gpu::Current current(device_);
    return driver_.IsCapturing(stream);
  }

  Event Record(Event given, Stream stream) override {
    const gpu::Current current(device_);
    Event event = given;
    if (!event) driver_.Call(api_.create_event, &event, DeviceApi::kWithoutTiming);
    const int status = api_.record_event.address(event, stream);
    if (status && !given) DestroyEvent(event);
    driver_.Check(status, api_.record_event.name);
    return event;
  }
  bool IsDone(Event event, bool waits) override {
    const gpu::Current current(device_);
    const auto& entry = waits ? api_.await_event : api_.query_event;
    const int status = entry.address(event);
    status == DeviceApi::kNotReady ? driver_.ForgetError() : driver_.Check(status, entry.name);
    return status == 0;
  }
  void DestroyEvent(Event event) override { GiveBack(api_.destroy_event, event); }

  void WatchBegin(Address address, uint64_t bytes, Stream stream) override {
    begin_.address(device_.ordinal, address, bytes, stream);
  }
  void WatchEnd(Address address, std::span<const Stream> streams) override {
    end_.address(device_.ordinal, address, streams.data(), streams.size());
  }

 private:
  template <typename Entry>
  void Bind(Entry& entry, const char* cuda, const char* hip) {
    gpu::Bind(entry, library_, driver_.vendor() == gpu::Vendor::kCuda ? cuda : hip);
  }

  template <typename Entry, typename... Arguments>
  void Call(const Entry& entry, Arguments... arguments) {
    const gpu::Current current(device_);
    driver_.Call(entry, arguments...);
  }

  bool HadRoom(int status, const char* name) {
    status == gpu::Api::kOutOfMemory ? driver_.ForgetError() : driver_.Check(status, name);
    return status == 0;
  }

  template <typename Entry, typename... Arguments>
  bool Try(const Entry& entry, Arguments... arguments) {
    const gpu::Current current(device_);
    return HadRoom(entry.address(arguments...), entry.name);
  }

  // A driver that refuses this has failed for good, or is shutting down. Its next call tells.
  template <typename Entry, typename... Arguments>
  void GiveBack(const Entry& entry, Arguments... arguments) {
    try {
      Call(entry, arguments...);
    } catch (const gpu::Error&) {
    }
  }

  bool Allows(Paging paging) const {
    if (paging == Paging::kWhereverPossible) return true;
    return driver_.vendor() == gpu::Vendor::kCuda &&
           (paging == Paging::kOnCuda || driver_.device_count() == 1);
  }

  // A device that has the functions may still refuse them. A full one gets the benefit of the
  // doubt.
  bool CanMapPages() {
    try {
      Bind(api_.granularity, "cuMemGetAllocationGranularity", "hipMemGetAllocationGranularity");
      Bind(api_.reserve, "cuMemAddressReserve", "hipMemAddressReserve");
      Bind(api_.unreserve, "cuMemAddressFree", "hipMemAddressFree");
      Bind(api_.create_page, "cuMemCreate", "hipMemCreate");
      Bind(api_.destroy_page, "cuMemRelease", "hipMemRelease");
      Bind(api_.map, "cuMemMap", "hipMemMap");
      Bind(api_.unmap, "cuMemUnmap", "hipMemUnmap");
      Bind(api_.set_access, "cuMemSetAccess", "hipMemSetAccess");
      size_t granularity = 0;
      Call(api_.granularity, &granularity, &properties_, 0);
      if (!std::has_single_bit(granularity)) return false;
      traits_.page_bytes = std::max(granularity, kUsualPageBytes);
      if (const auto page = CreatePage()) DestroyPage(*page);
      return true;
    } catch (const gpu::Error&) {
      return false;
    }
  }

  gpu::Driver driver_;
  gpu::Device& device_;
  void* const library_;
  const PageProperties properties_;
  DeviceApi api_;
  std::map<Address, Address> starts_;
  EntryPoint<int, Address, size_t, Stream> begin_;
  EntryPoint<int, Address, const Stream*, size_t> end_;
};

}  // namespace

const char* DriverPath(const docc_memory_options& options) {
  if (options.driver) return options.driver;
  if (options.backend == DOCC_MEMORY_CUDA) return "libcuda.so.1";
  for (const char* name : {"libamdhip64.so.7", "libamdhip64.so.6"}) {
    if (dlopen(name, RTLD_NOW)) return name;
  }
  return "libamdhip64.so";
}

std::unique_ptr<Backend> OpenDevice(const docc_memory_options& options, Paging paging) {
  return std::make_unique<Device>(options, DriverPath(options), paging);
}

}  // namespace docc::memory
