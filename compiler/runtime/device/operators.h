// Launches the portable kernels of docc.kernels, which the module has.
#pragma once

#include "compiler/runtime/device/stream.h"
#include "kernels/common/quantization.h"

namespace docc::runtime::gpu {

void ScaledGemm(const Stream& stream, Module& module, docc_gemm gemm);
void Quantize(const Stream& stream, Module& module, docc_quantization quantization);

}  // namespace docc::runtime::gpu
