// The CUTLASS kernel for a configuration.
#pragma once

// clang-format off
#include "cutlass/cutlass.h"
#include "cute/tensor.hpp"
#include "cutlass/epilogue/collective/collective_builder.hpp"
#include "cutlass/gemm/collective/collective_builder.hpp"
#include "cutlass/gemm/device/gemm_universal_adapter.h"
#include "cutlass/gemm/group_array_problem_shape.hpp"
#include "cutlass/gemm/kernel/gemm_universal.hpp"
// clang-format on
#include "kernels/common/formats.h"

namespace docc::cuda {

namespace epilogue = cutlass::epilogue;
namespace fusion = cutlass::epilogue::fusion;
namespace gemm = cutlass::gemm;
using cutlass::arch::Sm100;
using cutlass::arch::Sm90;

struct Config {
  int mode;
  int tile_m, tile_n, tile_k;
  // The blocks of a cluster, along m. On Blackwell two share a tile; on Hopper each has its own.
  int cluster;
  bool is_grouped = false;
  int output_bytes = 2;
};

template <int kMode>
using OperandOf = std::tuple_element_t<
    kMode, std::tuple<cutlass::bfloat16_t, cutlass::mx_float8_t<cutlass::float_e4m3_t>,
                      cutlass::mx_float4_t<cutlass::float_e2m1_t>,
                      cutlass::nv_float4_t<cutlass::float_e2m1_t>>>;

// In Blackwell's grouped epilogue, one elected lane rewrites a tensor map in shared memory while
// the others may still be copying its previous contents. CUTLASS 4.4 has the warp converge first,
// and this does the same for the locked 4.3.
template <class Base>
struct ConvergingEpilogue : Base {
  using Base::Base;

  template <bool kIsLoad, bool kWaitsForCopies = true, class... Arguments>
  CUTLASS_DEVICE void tensormaps_perform_update(Arguments&&... arguments) {
    __syncwarp();
    Base::template tensormaps_perform_update<kIsLoad, kWaitsForCopies>(arguments...);
  }
};

template <class Arch, Config kConfig, class MainSchedule, class EpilogueSchedule>
struct Types {
  static constexpr Config config = kConfig;
  static constexpr bool kIsScaled = kConfig.mode != DOCC_BF16;
  static constexpr int kBlockRows =
      kConfig.tile_m / (std::is_same_v<Arch, Sm100> ? kConfig.cluster : 1);
  static constexpr int kAlignment = kConfig.mode == DOCC_BF16    ? 8
                                    : kConfig.mode == DOCC_MXFP8 ? 16
                                                                 : 32;

  template <int... kSizes>
  using Shape = cute::Shape<cute::Int<kSizes>...>;
  template <class T>
  using EachGroup = std::conditional_t<kConfig.is_grouped, T*, T>;
  using RowMajor = EachGroup<cutlass::layout::RowMajor>;
  using ColumnMajor = EachGroup<cutlass::layout::ColumnMajor>;
  using Tile = Shape<kConfig.tile_m, kConfig.tile_n, kConfig.tile_k>;
  using Cluster = Shape<kConfig.cluster, 1, 1>;
  using Operand = OperandOf<kConfig.mode>;
  using Output = std::conditional_t<kConfig.output_bytes == 2, cutlass::bfloat16_t, float>;
  using Units = std::conditional_t<kIsScaled, cutlass::arch::OpClassBlockScaledTensorOp,
                                   cutlass::arch::OpClassTensorOp>;

  // alpha * sum + bias, where both may differ by group.
  using Alpha = fusion::Sm90ScalarBroadcast<float, cute::Stride<cute::_0, cute::_0, int64_t>>;
  using Bias = fusion::Sm90RowBroadcast<0, Shape<kBlockRows, kConfig.tile_n, kConfig.tile_k>,
                                        cutlass::bfloat16_t, float,
                                        cute::Stride<cute::_0, cute::_1, int64_t>>;
  using Finish =
      fusion::Sm90EVT<fusion::Sm90Compute<cutlass::homogeneous_multiply_add, Output, float,
                                          cutlass::FloatRoundStyle::round_to_nearest>,
                      Alpha, fusion::Sm90AccFetch, Bias>;

  // CUTLASS would choose twice the width for these, which spills.
  using EpilogueTile = std::conditional_t<kIsScaled && kConfig.tile_n == 256, Shape<128, 64>,
                                          epilogue::collective::EpilogueTileAuto>;
  using BuiltEpilogue = typename epilogue::collective::CollectiveBuilder<
      Arch, Units, Tile, Cluster, EpilogueTile, float, float, void, RowMajor, 16 / sizeof(Output),
      Output, RowMajor, 16 / sizeof(Output), EpilogueSchedule, Finish>::CollectiveOp;
  using Epilogue = std::conditional_t<std::is_same_v<Arch, Sm100> && kConfig.is_grouped,
                                      ConvergingEpilogue<BuiltEpilogue>, BuiltEpilogue>;
  using Stages = gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>;
  using Mainloop =
      typename gemm::collective::CollectiveBuilder<Arch, Units, Operand, RowMajor, kAlignment,
                                                   Operand, ColumnMajor, kAlignment, float, Tile,
                                                   Cluster, Stages, MainSchedule>::CollectiveOp;
  using Problem =
      std::conditional_t<kConfig.is_grouped, gemm::GroupProblemShape<cute::Shape<int, int, int>>,
                         cute::Shape<int, int, int, int>>;
  // The default tile schedulers are persistent.
  using Kernel = gemm::kernel::GemmUniversal<Problem, Mainloop, Epilogue>;
};

}  // namespace docc::cuda
