#include "compiler/runtime/program/offload.h"

#include <algorithm>
#include <cstdio>

#include "compiler/runtime/device/toolkit.h"
#include "compiler/runtime/device/vendors/vendors.h"
#include "compiler/runtime/os/os.h"

namespace docc::runtime::program {
namespace {

using namespace gpu;

std::vector<std::string> Listed(const char* const* texts) {
  std::vector<std::string> list;
  while (*texts) list.push_back(*texts++);
  return list;
}

// All regions of a vendor share the first of its drivers that opens. Throws Error if none does.
Toolkit& ToolkitFor(const docc_offload& given) {
  static std::mutex mutex;
  static auto& opened = *new std::map<std::string, Toolkit*>;
  const std::lock_guard lock(mutex);
  Toolkit*& toolkit = opened[given.target];
  const Vendor& vendor = **std::ranges::find(kVendors, given.target, &Vendor::target);
  for (const char* const* driver = given.drivers; !toolkit; ++driver) {
    try {
      toolkit = new Toolkit(vendor, *driver, Listed(given.blas), /*memory=*/"");
    } catch (const Error&) {
      if (!driver[1]) throw;
    }
  }
  return *toolkit;
}

void WarnOnce(const std::exception& reason) {
  static std::atomic<bool> has_warned = false;
  if (!has_warned.exchange(true))
    std::fprintf(stderr, "docc: warning: loops run on the CPU, as %s\n", reason.what());
}

// The program's other threads may be writing elements that the region leaves alone.
Argument Declared(const docc_array& array, const docc_word* arguments) {
  Elements elements{static_cast<char*>(arguments[array.position].p),
                    array.element_bytes,
                    {},
                    array.is_written != 0,
                    /*has_other_writers=*/true};
  for (int k = 0; k < array.rank; ++k)
    elements.axes.push_back({array.axes[2 * k], array.axes[2 * k + 1] * array.element_bytes});
  return {array.position, elements, /*on_device=*/false};
}

}  // namespace

void Offload::Load() {
  try {
    Toolkit& toolkit = ToolkitFor(given_);
    const std::string path = os::MemoryFile({given_.kernels, size_t(given_.kernels_bytes)});
    module_.emplace(toolkit.Get(toolkit.CurrentOrdinal()), path, given_.warp);
    process_ = os::ProcessId();
  } catch (const std::exception& error) {
    WarnOnce(error);
  }
}

std::unique_ptr<Call> Offload::Start(Host& host, kernels::Isa isa, const docc_word* arguments,
                                     const docc_array* arrays) {
  std::call_once(is_loaded_, &Offload::Load, this);
  // A driver does not survive fork.
  if (process_ != os::ProcessId()) return nullptr;
  std::vector<Argument> declared;
  size_t bytes = 0;
  for (; arrays->rank; ++arrays) {
    const auto [begin, end] = declared.emplace_back(Declared(*arrays, arguments)).elements.Bounds();
    if (!arrays->is_readable && !os::IsReadable({begin, end})) return nullptr;
    bytes += end - begin;
  }
  try {
    const Stream stream{module_->device(), nullptr};
    auto call = std::make_unique<Call>(host, isa, stream, /*results_on_device=*/false);
    // Once the call has begun, a lack of memory can no longer be left to the CPU.
    DeviceMemory(stream, bytes).data();
    call->module = &*module_;
    call->waits_for_launches |= given_.waits;
    call->keeps_copies = given_.keeps_copies;
    call->residence.Declare(std::move(declared));
    return call;
  } catch (const std::exception& error) {
    WarnOnce(error);
    return nullptr;
  }
}

}  // namespace docc::runtime::program
