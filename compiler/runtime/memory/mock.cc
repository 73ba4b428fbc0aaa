// A device that is the host's virtual memory. An address that is not mapped faults.

#include <algorithm>
#include <bit>
#include <cstring>

#include "compiler/runtime/memory/backend.h"
#include "compiler/runtime/os/os.h"

namespace docc::memory {
namespace {

constexpr uint64_t kEndless = uint64_t{1} << 56;

void* Pointer(Address address) { return reinterpret_cast<void*>(address); }

class Mock : public Backend {
 public:
  explicit Mock(const docc_memory_options& options)
      : has_memory_(options.backend == DOCC_MEMORY_MOCK) {
    const uint64_t host_page = os::PageBytes();
    const uint64_t most =
        has_memory_ ? std::min(os::PhysicalBytes(), os::AddressLimit()) : kEndless;
    const uint64_t total = options.capacity ? std::min(options.capacity, kEndless) : most;
    // A small device has small pages.
    const uint64_t page = std::clamp(std::bit_floor(total / 64), host_page, kUsualPageBytes);
    traits_ = {options.backend, total, page, !options.plain};
  }

  uint64_t FreeBytes() override { return traits_.total_bytes; }

  std::optional<Address> Reserve(uint64_t bytes) override {
    if (!has_memory_) return (next_ += bytes) - bytes;
    void* start = os::Reserve(bytes, traits_.page_bytes, !traits_.maps_pages);
    if (!start) return std::nullopt;
    return reinterpret_cast<Address>(start);
  }
  void Unreserve(Address address, uint64_t bytes) override {
    if (has_memory_) os::Unreserve(Pointer(address), bytes);
  }

  // The contents of a page need not survive a move, so it has no identity.
  std::optional<Page> CreatePage() override { return 1; }
  void DestroyPage(Page) override {}
  bool Map(Address address, std::span<const Page> pages) override {
    return !has_memory_ || os::Commit(Pointer(address), pages.size() * traits_.page_bytes);
  }
  void Unmap(Address address, uint64_t pages) override {
    if (has_memory_) os::Decommit(Pointer(address), pages * traits_.page_bytes);
  }

  void Copy(Address to, Address from, uint64_t bytes, Stream) override {
    if (has_memory_) std::memcpy(Pointer(to), Pointer(from), bytes);
  }
  void WaitForAll() override {}
  bool IsCapturing(Stream) override { return false; }
  Event Record(Event, Stream) override { return this; }
  bool IsDone(Event, bool) override { return true; }
  void DestroyEvent(Event) override {}

 private:
  const bool has_memory_;
  Address next_ = kEndless;  // No process has such addresses.
};

}  // namespace

std::unique_ptr<Backend> OpenMock(const docc_memory_options& options) {
  return std::make_unique<Mock>(options);
}

}  // namespace docc::memory
