#include "compiler/codegen/gpu/vendors.h"

#include <string_view>

namespace docc {
namespace {

struct Vendor {
  // The macro that is defined when kernels are compiled for this vendor. The last one has none.
  std::string_view macro;
  // The value of `x` in another lane of the warp: in `lane`, or `by` lanes before or after this.
  std::string_view shuffle, shuffle_up, shuffle_down;
  // Waits for the warp's other lanes, and lets this one see what they have stored.
  std::string_view sync_warp;
};

constexpr Vendor kHip{
    .macro = "DOCC_HIP",
    .shuffle = "__shfl(x, lane)",
    .shuffle_up = "__shfl_up(x, by)",
    .shuffle_down = "__shfl_down(x, by)",
    .sync_warp = R"((__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront"), \
  __builtin_amdgcn_wave_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront")))",
};

constexpr Vendor kCuda{
    .shuffle = "__shfl_sync(0xffffffff, x, lane)",
    .shuffle_up = "__shfl_up_sync(0xffffffff, x, by)",
    .shuffle_down = "__shfl_down_sync(0xffffffff, x, by)",
    .sync_warp = "__syncwarp()",
};

constexpr Vendor kVendors[] = {kHip, kCuda};

}  // namespace

std::string WarpMacros() {
  std::string text, ends;
  auto line = [&](std::string_view start, std::string_view rest) {
    text.append(start).append(rest).append("\n");
  };
  for (const Vendor& vendor : kVendors) {
    if (!vendor.macro.empty()) line("#ifdef ", vendor.macro);
    line("#define SHUFFLE(x, lane) ", vendor.shuffle);
    line("#define SHUFFLE_UP(x, by) ", vendor.shuffle_up);
    line("#define SHUFFLE_DOWN(x, by) ", vendor.shuffle_down);
    line("#define SYNC_WARP() ", vendor.sync_warp);
    if (vendor.macro.empty()) break;
    text += "#else\n";
    ends += "#endif\n";
  }
  return text + ends;
}

}  // namespace docc
