#include "compiler/codegen/gpu/product_kernel.h"

#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/gpu/dialect.h"
#include "kernels/portable/sources.h"

namespace docc {
namespace {

using std::string;

// Copies DOCC_TILE lines of an operand, each DOCC_TILE_DEPTH long, reading along memory. $0 is the
// type of the sums, $1 that of the operand, and $2 converts `element`, which is named $3.
constexpr std::string_view kStage =
    R"(for (int at = threadIdx.x; at < DOCC_TILE * DOCC_TILE_DEPTH; at += DOCC_BLOCK) {
    const int line = step == 1 ? at / DOCC_TILE_DEPTH : at % DOCC_TILE;
    const int k = step == 1 ? at % DOCC_TILE_DEPTH : at / DOCC_TILE;
    $1 $3 = 0;
    if (line < lines && k < depth) $3 = GET(from[line * stride + k * step]);
    PUT(tile[k * (DOCC_TILE + 1) + line]) = $2;
  })";

// Each thread has 4 x 4 sums, 16 apart. $1 stages, and $2 is the next value of a sum.
constexpr std::string_view kBody = R"(  SHARED_MEMORY(shared);
  $0* left = ($0*)shared;
  $0* right = left + DOCC_TILE_DEPTH * (DOCC_TILE + 1);
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const i64 across = (columns + DOCC_TILE - 1) / DOCC_TILE;
  const i64 tiles = (rows + DOCC_TILE - 1) / DOCC_TILE * across;
  for (i64 batch = blockIdx.y; batch < count; batch += gridDim.y) {
    for (i64 tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      const i64 top = tile / across * DOCC_TILE, side = tile % across * DOCC_TILE;
      $0 sums[4][4] = {{0}};
      for (i64 first = 0; first < inner; first += DOCC_TILE_DEPTH) {
        __syncthreads();
        $1(left, a + batch * a_batch + top * a_row + first * a_column, a_row, a_column, rows - top, inner - first);
        $1(right, b + batch * b_batch + side * b_column + first * b_row, b_column, b_row, columns - side, inner - first);
        __syncthreads();
#pragma unroll 4
        for (int k = 0; k < DOCC_TILE_DEPTH; ++k) {
          $0 p[4], q[4];
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            p[i] = GET(left[k * (DOCC_TILE + 1) + y + 16 * i]);
            q[i] = GET(right[k * (DOCC_TILE + 1) + x + 16 * i]);
          }
#pragma unroll
          for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] = $2;
        }
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const i64 row = top + y + i / 4 * 16, column = side + x + i % 4 * 16;
        if (row >= rows || column >= columns) continue;
        $0* result = c + batch * c_batch + row * c_row + column * c_column;
        const $0 product = ($0)alpha * sums[i / 4][i % 4];
        PUT(*result) = clears ? product : GET(*result) + product;
      }
    }
  }
)";

}  // namespace

string ProductKernel(Type operands, Unit& unit) {
  const Type sums = operands == Type::kBF16 ? Type::kF32 : operands;
  const string sum = ValueType(sums), given = ValueType(operands), name = "products_" + given;
  if (!unit.options.precision.IsNative())
    unit.prelude.Define("integer", kernels::IntegerProductSource);
  return unit.prelude.Define(name, [&] {
    const Var element = MakeVar("element", operands);
    const string stage = unit.prelude.Function(
        "void", "stage_" + given,
        Fill("$0* tile, $1* from, i64 stride, i64 step, i64 lines, i64 depth", {sum, given}), [&] {
          return Fill(kStage, {sum, given, ScalarText(unit)(Cast(sums, Ref(element))),
                               unit.names(element)});
        });
    std::vector<KernelParameter> parameters{{"i64", "count"}, {"i64", "rows"},  {"i64", "columns"},
                                            {"i64", "inner"}, {"f64", "alpha"}, {"i64", "clears"}};
    for (const string matrix : {"a", "b", "c"}) {
      parameters.push_back({(matrix == "c" ? sum : given) + "*", matrix});
      for (const char* stride : {"_batch", "_row", "_column"})
        parameters.push_back({"i64", matrix + stride});
    }
    const string next = !unit.options.fuse_multiply_add
                            ? "p[i / 4] * q[i % 4] + sums[i / 4][i % 4]"
                            : Fill("fma$0(p[i / 4], q[i % 4], sums[i / 4][i % 4])",
                                   {sums == Type::kF32 ? "f" : ""});
    return KernelDefinition(name, parameters, Fill(kBody, {sum, stage, next}),
                            sums == Type::kF32 ? 2 : 1);
  });
}

}  // namespace docc
