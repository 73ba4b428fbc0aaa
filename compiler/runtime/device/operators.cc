#include "compiler/runtime/device/operators.h"

#include "compiler/runtime/device/abi.h"
#define DOCC_ONLY_TEXT
#include "kernels/portable/operators.h"

namespace docc::runtime::gpu {

void ScaledGemm(const Stream& stream, Module& module, docc_gemm p) {
  const long tiles = pieces(p.m, GEMM_TILE) * pieces(p.n, GEMM_TILE);
  stream.LaunchStriding(module.Kernel("gemm"), (p.form == DOCC_CONTIGUOUS ? 1 : p.groups) * tiles,
                        2 * GEMM_DEPTH * GEMM_STRIDE * sizeof(float), &p);
}

void Quantize(const Stream& stream, Module& module, docc_quantization q) {
  const long scales = q.groups * round_up(q.m, DOCC_SCALE_ROWS) * scale_columns(q.mode, q.k);
  stream.LaunchStriding(module.Kernel("quantize"),
                        scales * block_length(q.mode) / DOCC_PIECE / DOCC_BLOCK, 0, &q);
}

}  // namespace docc::runtime::gpu
