// A driver, with the libraries that compiled code uses on top of it.
#pragma once

#include "compiler/runtime/device/blas.h"
#include "compiler/runtime/device/shared_pools.h"
#include "kernels/common/docc_gemm.h"

namespace docc::runtime::gpu {

// Our own library of matrix products for one vendor's devices, which is installed separately.
class GemmLibrary {
 public:
  // Each returns false, having done nothing, if there is no kernel for the product.
  virtual bool Multiply(const Stream& stream, const docc_gemm& gemm) = 0;
  virtual bool Multiply(const Stream& stream, const docc_products& products) = 0;
};

struct Toolkit : Driver {
  // The last two are the paths to try for the vendor's BLAS, and that of libdocc_memory.
  Toolkit(const Vendor& vendor, std::string library, std::vector<std::string> blas,
          const std::string& memory)
      : Driver(vendor, std::move(library)), blas(std::move(blas)), pools(memory) {}

  // Every Stream is on a device of some Toolkit.
  static Toolkit& Of(const Stream& stream) { return static_cast<Toolkit&>(stream.device.driver); }

  Blas blas;
  std::atomic<GemmLibrary*> gemms = nullptr;  // Never destroyed, as other threads may be using it.
  Pools pools;
};

}  // namespace docc::runtime::gpu
