#include "compiler/runtime/device/cuda/cutlass.h"

#include <optional>

namespace docc::runtime::gpu {

Cutlass::Library Cutlass::Load() {
  const std::lock_guard lock(mutex_);
  if (library_.run) return library_;
  void* handle = OpenLibrary(path_);
  decltype(&docc_cuda_abi_version) version;
  Bind(version, handle, "docc_cuda_abi_version");
  if (version() != DOCC_CUDA_ABI_VERSION)
    throw Error(path_ + " is from another release. Install the same version of both packages.");
  Bind(library_.plan, handle, "docc_cuda_gemm_plan");
  Bind(library_.error, handle, "docc_cuda_error");
  Bind(library_.run, handle, "docc_cuda_gemm");
  return library_;
}

bool Cutlass::Run(const Stream& stream, const docc_gemm& gemm, bool may_be_invalid) {
  const Library library = Load();
  long bytes = 0;
  int status = library.plan(&gemm, nullptr, &bytes);
  if (status == DOCC_CUDA_OK) {
    std::optional<DeviceMemory> workspace;
    if (bytes) workspace.emplace(stream, bytes);
    status = library.run(&gemm, bytes ? workspace->data() : nullptr, bytes, stream.handle);
  }
  if (status == DOCC_CUDA_FAILED || (status == DOCC_CUDA_INVALID && !may_be_invalid))
    throw Error(library.error());
  return status == DOCC_CUDA_OK;
}

bool Cutlass::Multiply(const Stream& stream, const docc_gemm& gemm) {
  return Run(stream, gemm, false);
}

bool Cutlass::Multiply(const Stream& stream, const docc_products& p) {
  if (p.element_bytes != 2 || !p.clears || p.a.column_stride != 1 || p.b.row_stride != 1 ||
      p.c.column_stride != 1) {
    return false;
  }
  const docc_gemm gemm{.form = DOCC_BATCHED,
                       .mode = DOCC_BF16,
                       .groups = p.count,
                       .m = p.rows,
                       .n = p.columns,
                       .k = p.inner,
                       .input = {p.a.address, 2 * p.a.batch_stride, 2 * p.a.row_stride},
                       .weight = {p.b.address, 2 * p.b.batch_stride, 2 * p.b.column_stride},
                       .output = {p.c.address, 4 * p.c.batch_stride, 4 * p.c.row_stride},
                       .alpha = p.alpha,
                       .output_bytes = 4};
  return Run(stream, gemm, true);
}

}  // namespace docc::runtime::gpu
