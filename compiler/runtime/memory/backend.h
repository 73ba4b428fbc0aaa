// What a pool needs of a device.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>

#include "compiler/runtime/memory/docc_memory.h"

namespace docc::memory {

using Address = uint64_t;
using Page = uint64_t;  // A handle of physical memory.
using Stream = void*;
using Event = void*;

struct Failure : std::runtime_error {
  Failure(int status, const std::string& message) : runtime_error(message), status(status) {}
  int status;
};

struct Traits {
  int kind;
  uint64_t total_bytes;
  uint64_t page_bytes;
  bool maps_pages;
  // If not 0, each block is followed by so many unused bytes, and is watched.
  uint64_t guard_bytes = 0;
};

// A false or empty result says that the device is full. Other failures are exceptions, except in
// the functions that give something back.
class Backend {
 public:
  virtual ~Backend() = default;

  const Traits& traits() const { return traits_; }
  virtual uint64_t FreeBytes() = 0;

  // Addresses alone if the backend maps pages, and else memory.
  virtual std::optional<Address> Reserve(uint64_t bytes) = 0;
  virtual void Unreserve(Address address, uint64_t bytes) = 0;
  virtual std::optional<Page> CreatePage() = 0;
  virtual void DestroyPage(Page page) = 0;
  // Maps all of the pages, or none.
  virtual bool Map(Address address, std::span<const Page> pages) = 0;
  virtual void Unmap(Address address, uint64_t pages) = 0;

  virtual void Copy(Address to, Address from, uint64_t bytes, Stream stream) = 0;
  virtual void WaitForAll() = 0;
  // Whether work on the stream goes into a graph, which may run at any later time.
  virtual bool IsCapturing(Stream stream) = 0;
  // Makes an event if it is given none, and returns it.
  virtual Event Record(Event event, Stream stream) = 0;
  virtual bool IsDone(Event event, bool waits) = 0;
  virtual void DestroyEvent(Event event) = 0;

  // A block exists from this point of one stream on, until this point of all that have used it.
  virtual void WatchBegin(Address, uint64_t /*bytes*/, Stream) {}
  virtual void WatchEnd(Address, std::span<const Stream>) {}

 protected:
  Traits traits_ = {};
};

// Where a device's pool uses virtual memory, if the driver has that and the options allow it.
enum class Paging {
  kWhereverPossible,
  kWhereReliable,  // As the vendor's table says.
  // The same, if there is only one device. This is for blocks that other libraries use: their
  // copies between devices do not reach pages that are mapped for another device.
  kOnSingleDevice,
};

// For any kind of backend but DOCC_MEMORY_AUTO.
std::unique_ptr<Backend> OpenMock(const docc_memory_options& options);
std::unique_ptr<Backend> OpenDevice(const docc_memory_options& options, Paging paging);
const char* DriverPath(const docc_memory_options& options);

inline constexpr uint64_t kUsualPageBytes = 2 << 20;

constexpr uint64_t RoundDown(uint64_t x, uint64_t power_of_two) { return x & -power_of_two; }
constexpr uint64_t RoundUp(uint64_t x, uint64_t power_of_two) {
  return RoundDown(x + power_of_two - 1, power_of_two);
}

}  // namespace docc::memory
