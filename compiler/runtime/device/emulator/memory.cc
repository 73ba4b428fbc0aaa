#include "compiler/runtime/device/emulator/memory.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace docc::emulator {
namespace {

// Those of allocations on a stream come first, and then those of pages.
constexpr size_t kAddresses = size_t{512} << 30, kPlainAddresses = size_t{64} << 30;

uintptr_t reserved = 0;
struct sigaction earlier_handler;

// Returning repeats the access, under the handler that was there before.
void OnFault(int, siginfo_t* info, void*) {
  constexpr std::string_view kMessage = "docc's GPU emulator: the host touched device memory\n";
  if (reinterpret_cast<uintptr_t>(info->si_addr) - reserved < kAddresses)
    std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  sigaction(SIGSEGV, &earlier_handler, nullptr);
  if (info->si_code <= 0) raise(SIGSEGV);
}

Pages ReserveAddresses() {
  void* start =
      mmap(nullptr, kAddresses, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  reserved = start == MAP_FAILED ? 0 : reinterpret_cast<uintptr_t>(start);
  return {reserved + kPlainAddresses, reserved ? reserved + kAddresses : 0};
}

}  // namespace

Memory::Memory() : pages(ReserveAddresses()), next_(reserved) {
  struct sigaction action = {};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  if (reserved) sigaction(SIGSEGV, &action, &earlier_handler);
}

bool Memory::IsDeviceAddress(uintptr_t address) const { return address - reserved < kAddresses; }

// Addresses are used again as late as possible, so that a stale one finds nothing.
uintptr_t Memory::Allocate(size_t bytes, int device) {
  if (!reserved || bytes > free_bytes()) return 0;
  auto room = [](size_t size) { return (size / kSpacing + 2) * kSpacing; };
  for (int laps = 0; laps < 2;) {
    const auto after = allocations_.lower_bound(next_);
    const bool is_last = after == allocations_.end() || after->first >= reserved + kPlainAddresses;
    if (next_ + room(bytes) > (is_last ? reserved + kPlainAddresses : after->first)) {
      next_ = is_last ? reserved : after->first + room(after->second.size);
      laps += is_last;
      continue;
    }
    if (!Add(next_, bytes, device)) return 0;
    plain_bytes_ += bytes;
    return std::exchange(next_, next_ + room(bytes));
  }
  return 0;
}

bool Memory::Add(uintptr_t address, size_t bytes, int device) {
  std::unique_ptr<char[]> data(new (std::nothrow) char[bytes]);
  if (!data) return false;
  std::memset(data.get(), 0xff, bytes);
  allocations_[address] = {address, bytes, device, std::move(data)};
  live_bytes_ += bytes;
  return true;
}

bool Memory::Overlaps(uintptr_t address, size_t bytes) const {
  const auto after = allocations_.lower_bound(address + std::max<size_t>(bytes, 1));
  if (after == allocations_.begin()) return false;
  const Allocation& last = std::prev(after)->second;
  return last.begin + std::max<size_t>(last.size, 1) > address;
}

bool Memory::Carve(uintptr_t address, size_t bytes, int device) {
  return pages.DeviceOf(address, bytes) == device && !Overlaps(address, bytes) &&
         Add(address, bytes, device);
}

bool Memory::Free(uintptr_t address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) return false;
  std::ranges::replace(recent_, &found->second, nullptr);
  live_bytes_ -= found->second.size;
  if (address < reserved + kPlainAddresses) plain_bytes_ -= found->second.size;
  allocations_.erase(found);
  return true;
}

Allocation* Memory::Search(uintptr_t address, size_t bytes) {
  const auto after = allocations_.upper_bound(address);
  Allocation* found = after == allocations_.begin() ? nullptr : &std::prev(after)->second;
  return found && found->Holds(address, bytes) ? found : nullptr;
}

}  // namespace docc::emulator
