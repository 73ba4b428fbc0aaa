// A driver, with the libraries that compiled code uses on top of it.
#pragma once

#include "compiler/runtime/device/blas.h"
#include "compiler/runtime/device/cutlass.h"
#include "compiler/runtime/device/shared_pools.h"

namespace docc::runtime::gpu {

struct Toolkit : Driver {
  // The last two are the paths to try for cuBLAS or hipBLAS, and that of libdocc_memory.
  Toolkit(Vendor vendor, std::string library, std::vector<std::string> blas,
          const std::string& memory)
      : Driver(vendor, std::move(library)), blas(vendor, std::move(blas)), pools(memory) {}

  // Each driver that has streams here is one.
  static Toolkit& Of(const Stream& stream) { return static_cast<Toolkit&>(stream.device.driver); }

  Blas blas;
  Cutlass cutlass;
  Pools pools;
};

}  // namespace docc::runtime::gpu
