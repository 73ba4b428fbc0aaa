// The backend for GPUs.

#include <algorithm>
#include <bit>

#include "compiler/runtime/device/vendors/vendors.h"
#include "compiler/runtime/memory/backend.h"
#include "compiler/runtime/os/os.h"

namespace docc::memory {
namespace {

namespace gpu = runtime::gpu;

const gpu::Vendor& VendorOf(const docc_memory_options& options) {
  return **std::ranges::find(gpu::kVendors, options.backend, &gpu::Vendor::memory_backend);
}

class Device : public Backend {
 public:
  Device(const docc_memory_options& options, const std::string& path, Paging paging)
      : driver_(VendorOf(options), path),
        device_(driver_.Get(options.device)),
        library_(gpu::OpenLibrary(path)),
        properties_{.location = {.id = options.device}} {
    api_.Load(library_);
    size_t free, total;
    Call(api_.memory_info, &free, &total);
    traits_ = {options.backend, total, kUsualPageBytes, true};
    traits_.maps_pages = !options.plain && Allows(paging) && CanMapPages();
    // With these, docc's emulator finds overruns and early reuse within the pool's memory.
    if (os::FindSymbol(library_, begin_.name)) {
      gpu::LoadAll(library_, begin_, end_);
      traits_.guard_bytes = 4096;
    }
  }

  uint64_t FreeBytes() override {
    size_t free, total;
    Call(api_.memory_info, &free, &total);
    return free;
  }

  // Not every driver aligns a reservation, so it takes one page more and aligns it here.
  std::optional<Address> Reserve(uint64_t bytes) override {
    Address start;
    if (!(traits_.maps_pages ? Try(paging_.reserve, &start, bytes + traits_.page_bytes, 0, 0, 0)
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
    traits_.maps_pages ? GiveBack(paging_.unreserve, start, bytes + traits_.page_bytes)
                       : GiveBack(api_.free, start);
  }

  std::optional<Page> CreatePage() override {
    Page page;
    if (!Try(paging_.create_page, &page, traits_.page_bytes, &properties_, 0)) return std::nullopt;
    return page;
  }
  void DestroyPage(Page page) override { GiveBack(paging_.destroy_page, page); }

  bool Map(Address address, std::span<const Page> pages) override {
    const gpu::Current current(device_);
    const uint64_t size = traits_.page_bytes;
    const gpu::PagingApi::Access access{properties_.location};
    size_t mapped = 0;
    int status = 0;
    while (mapped < pages.size() &&
           !(status = paging_.map.address(address + mapped * size, size, 0, pages[mapped], 0))) {
      ++mapped;
    }
    const char* name = status ? paging_.map.name : paging_.set_access.name;
    if (!status) status = paging_.set_access.address(address, mapped * size, &access, 1);
    if (status) Unmap(address, mapped);
    return HadRoom(status, name);
  }
  // One page at a time, as some drivers unmap only what a single call has mapped.
  void Unmap(Address address, uint64_t pages) override {
    for (uint64_t i = 0; i < pages; ++i)
      GiveBack(paging_.unmap, address + i * traits_.page_bytes, traits_.page_bytes);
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
    if (!event) driver_.Call(api_.create_event, &event, gpu::Api::kWithoutTiming);
    const int status = api_.record_event.address(event, stream);
    if (status && !given) DestroyEvent(event);
    driver_.Check(status, api_.record_event.name);
    return event;
  }
  bool IsDone(Event event, bool waits) override {
    const gpu::Current current(device_);
    const auto& entry = waits ? api_.await_event : api_.query_event;
    const int status = entry.address(event);
    status == gpu::Api::kNotReady ? driver_.ForgetError() : driver_.Check(status, entry.name);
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

  // Ignores a failure: the driver is then broken or shutting down, which its next call reports.
  template <typename Entry, typename... Arguments>
  void GiveBack(const Entry& entry, Arguments... arguments) {
    try {
      Call(entry, arguments...);
    } catch (const gpu::Error&) {
    }
  }

  bool Allows(Paging paging) const {
    if (paging == Paging::kWhereverPossible) return true;
    return driver_.vendor().paging_is_reliable &&
           (paging == Paging::kWhereReliable || driver_.device_count() == 1);
  }

  // A driver that has the functions may still refuse them, so it tries one page. Running out of
  // memory does not count as a refusal.
  bool CanMapPages() {
    try {
      paging_.Load(library_);
      size_t granularity = 0;
      Call(paging_.granularity, &granularity, &properties_, 0);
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
  const gpu::PagingApi::Properties properties_;
  gpu::PoolApi api_ = driver_.vendor().pool;
  gpu::PagingApi paging_ = driver_.vendor().paging;
  std::map<Address, Address> starts_;
  gpu::EntryPoint<int, Address, size_t, Stream> begin_{"docc_emulator_begin_block"};
  gpu::EntryPoint<int, Address, const Stream*, size_t> end_{"docc_emulator_end_block"};
};

}  // namespace

const char* DriverPath(const docc_memory_options& options) {
  if (options.driver) return options.driver;
  // If none loads, the last is the one whose failure gets reported.
  const auto names = VendorOf(options).driver_names;
  return *std::find_if(names.begin(), names.end() - 1, os::OpenLibrary);
}

std::unique_ptr<Backend> OpenDevice(const docc_memory_options& options, Paging paging) {
  return std::make_unique<Device>(options, DriverPath(options), paging);
}

}  // namespace docc::memory
