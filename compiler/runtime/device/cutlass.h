// The library of CUTLASS kernels, which is loaded for the first product.
#pragma once

#include "compiler/runtime/device/abi.h"
#include "compiler/runtime/device/stream.h"
#include "kernels/cuda/docc_cuda_kernels.h"

namespace docc::runtime::gpu {

class Cutlass {
 public:
  // With an empty path, there is none.
  void Use(std::string path);

  // Each returns false, having done nothing, if there is no kernel for the product.
  bool Multiply(const Stream& stream, const docc_gemm& gemm);
  bool Multiply(const Stream& stream, const docc_products& products);

 private:
  struct Library {
    decltype(&docc_cuda_gemm_plan) plan = nullptr;
    decltype(&docc_cuda_gemm) run = nullptr;
    decltype(&docc_cuda_error) error = nullptr;
  };

  Library Load();
  bool Run(const Stream& stream, const docc_gemm& gemm, bool may_be_invalid);

  std::mutex mutex_;
  std::string path_;
  Library library_;
};

}  // namespace docc::runtime::gpu
