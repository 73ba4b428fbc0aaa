// The library of CUTLASS kernels, which is loaded for the first product.
#pragma once

#include "compiler/runtime/device/toolkit.h"
#include "kernels/cuda/docc_cuda_kernels.h"

namespace docc::runtime::gpu {

class Cutlass final : public GemmLibrary {
 public:
  explicit Cutlass(std::string path) : path_(std::move(path)) {}

  bool Multiply(const Stream& stream, const docc_gemm& gemm) override;
  bool Multiply(const Stream& stream, const docc_products& products) override;

 private:
  struct Library {
    decltype(&docc_cuda_gemm_plan) plan = nullptr;
    decltype(&docc_cuda_gemm) run = nullptr;
    decltype(&docc_cuda_error) error = nullptr;
  };

  Library Load();
  bool Run(const Stream& stream, const docc_gemm& gemm, bool may_be_invalid);

  std::mutex mutex_;
  const std::string path_;
  Library library_;
};

}  // namespace docc::runtime::gpu
