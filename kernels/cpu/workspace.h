// Each thread's packing buffers.

#ifndef KERNELS_CPU_WORKSPACE_H_
#define KERNELS_CPU_WORKSPACE_H_

#include <cstddef>

#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

// Holds data only while one block is computed, so of the caller's functions only an epilogue
// may not call Gemm itself.
struct alignas(kCacheLineBytes) Workspace {
  std::byte b[kMaxBlockBytes];
  std::byte a[kStripsAtOnce * kMaxTileRows * kMaxBlockDepthBytes];
  std::byte c[kStripsAtOnce * kMaxTileRows * kMaxBlockRowBytes];
};

// The calling thread's workspace, which lives from its first use until the thread ends. Null if
// there is no memory for it.
Workspace* ThreadWorkspace();

}  // namespace docc::kernels

#endif  // KERNELS_CPU_WORKSPACE_H_
