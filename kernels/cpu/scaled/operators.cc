#include "kernels/cpu/scaled/operators.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "kernels/cpu/product.h"
#include "kernels/cpu/scaled/kernel_set.h"
#include "kernels/cpu/workers.h"

namespace docc::kernels {
namespace {

const FormatKernels& FormatsFor([[maybe_unused]] Isa isa) {
#ifdef __x86_64__
  if (isa == Isa::kAvx512) return kAvx512Formats;
  if (isa == Isa::kAvx2) return kAvx2Formats;
#endif
  return kPortableFormats;
}

constexpr int64_t kBlockRows = 528, kBlockCols = 256, kDepthBytes = 1536;
// So few rows go through dot products, for which a few long rows of the weight are decoded.
constexpr int64_t kThinRows = 6, kThinCols = 8, kThinDepth = 4096;
// With up to so many rows, the product is transposed, so that the weight is not packed.
constexpr int64_t kFewRows = 128;

struct alignas(kCacheLineBytes) Scratch {
  std::byte input[kBlockRows * (kDepthBytes + kCacheLineBytes)];
  std::byte weight[kBlockCols * (kDepthBytes + kCacheLineBytes)];
  float sums[kBlockRows * (kBlockCols + 16)];
};

struct Rows {
  int64_t group;
  Range range;
};

// The rows to compute, in blocks that each have one group.
std::vector<Rows> RowBlocks(const docc_gemm& p) {
  std::vector<Rows> blocks;
  auto add = [&](int64_t group, int64_t begin, int64_t end) {
    if (begin >= end) return;
    const int64_t size = CeilDiv(CeilDiv(end - begin, CeilDiv(end - begin, kBlockRows)), 6) * 6;
    for (; begin < end; begin += size)
      blocks.push_back({group, {begin, std::min(size, end - begin)}});
  };
  if (p.form == DOCC_CONTIGUOUS) {
    for (int64_t begin = 0, end = 0; begin < p.m; begin = end) {
      const int id = p.rows[begin];
      for (++end; end < p.m && p.rows[end] == id;) ++end;
      if (id >= 0 && id < p.groups) add(id, begin, end);
    }
  } else {
    for (int64_t group = 0; group < p.groups; ++group)
      add(group, 0, p.form == DOCC_MASKED ? std::min<int64_t>(p.rows[group], p.m) : p.m);
  }
  return blocks;
}

unsigned char* RowOf(const docc_rows& x, int64_t group, int64_t row) {
  return static_cast<unsigned char*>(x.data) + group * x.group_stride + row * x.row_stride;
}

class Block {
 public:
  Block(Isa isa, const Threads& threads, const docc_gemm& p, Rows rows, Range cols,
        Scratch& scratch)
      : isa_(isa), threads_(threads), p_(p), rows_(rows), cols_(cols), scratch_(scratch) {}

  GemmStatus Run() const {
    const GemmStatus status = rows_.range.size <= kThinRows ? Sum<float>(kThinCols, kThinDepth)
                              : !MultipliesBfloat16(isa_) ? Sum<float>(kBlockCols, kDepthBytes / 4)
                              : p_.mode == DOCC_BF16      ? Sum<Bfloat16>(kBlockCols, p_.k)
                                                     : Sum<Bfloat16>(kBlockCols, kDepthBytes / 2);
    if (status != GemmStatus::kOk) return status;
    const int64_t group = rows_.group;
    const float alpha = p_.alphas ? p_.alphas[group * p_.alpha_group_stride] : p_.alpha;
    const uint16_t* bias = p_.bias ? p_.bias + group * p_.bias_group_stride + cols_.begin : nullptr;
    for (int64_t i = 0; i < rows_.range.size; ++i) {
      auto* row = reinterpret_cast<uint16_t*>(RowOf(p_.output, group, rows_.range.begin + i));
      FormatsFor(isa_).finish(cols_.size, At(Sums(), i, 0), Sums().col_stride, alpha, bias,
                              row + cols_.begin);
    }
    return GemmStatus::kOk;
  }

 private:
  Matrix<float> Sums() const {
    const int64_t rows = rows_.range.size;
    if (rows > kThinRows && rows <= kFewRows) return {scratch_.sums, 1, rows};
    return {scratch_.sums, kBlockCols + 16, 1};
  }

  template <typename T>
  Matrix<const T> Decoded(const docc_rows& x, const docc_scales& scales, Range rows, Range depth,
                          std::byte* room) const {
    if (sizeof(T) == 2 && p_.mode == DOCC_BF16)
      return {reinterpret_cast<T*>(RowOf(x, rows_.group, rows.begin)), x.row_stride / 2, 1};
    const Matrix<T> to{reinterpret_cast<T*>(room), depth.size + kCacheLineBytes / int{sizeof(T)},
                       1};
    const int64_t columns = scale_columns(p_.mode, p_.k);
    for (int64_t i = 0; i < rows.size; ++i) {
      const int64_t scale_row = rows_.group * scales.group_rows + rows.begin + i;
      const ScaledRow row{
          RowOf(x, rows_.group, rows.begin + i),
          scales.data ? scales.data + scale_offset(scale_row, 0, columns) : nullptr};
      if constexpr (sizeof(T) == 2) {
        FormatsFor(isa_).to_bfloat16(p_.mode, row, depth, At(to, i, 0));
      } else {
        FormatsFor(isa_).to_floats(p_.mode, row, depth, At(to, i, 0));
      }
    }
    return {to.data, to.row_stride, 1};
  }

  template <typename T>
  GemmStatus Sum(int64_t most_cols, int64_t most_depth) const {
    int64_t first = 0;
    do {
      const Range depth{first, std::min(most_depth, p_.k - first)};
      const auto a = Decoded<T>(p_.input, p_.sfa, rows_.range, depth, scratch_.input);
      for (int64_t j = 0; j < cols_.size; j += most_cols) {
        const Range cols{cols_.begin + j, std::min(most_cols, cols_.size - j)};
        const auto b = Decoded<T>(p_.weight, p_.sfb, cols, depth, scratch_.weight);
        const GemmStatus status =
            Gemm(isa_, threads_, rows_.range.size, cols.size, depth.size, 1.f, a, Transposed(b),
                 first > 0, {At(Sums(), 0, j), Sums().row_stride, Sums().col_stride});
        if (status != GemmStatus::kOk) return status;
      }
    } while ((first += most_depth) < p_.k);
    return GemmStatus::kOk;
  }

  const Isa isa_;
  const Threads threads_;
  const docc_gemm& p_;
  const Rows rows_;
  const Range cols_;
  Scratch& scratch_;
};

}  // namespace

GemmStatus ScaledGemm(Isa isa, const Threads& threads, const docc_gemm& p) {
  const std::vector<Rows> blocks = RowBlocks(p);
  const int64_t across = CeilDiv(p.n, kBlockCols);
  const double cycles = (blocks.size() + p.m / 16.0) * p.n * p.k;
  auto work = [&](int, int64_t piece) {
    thread_local std::unique_ptr<Scratch> scratch;
    if (!scratch) scratch.reset(new (std::nothrow) Scratch);
    if (!scratch) return GemmStatus::kOutOfMemory;
    const int64_t first = piece % across * kBlockCols;
    const Range cols{first, std::min(kBlockCols, p.n - first)};
    return Block(isa, Alone(threads), p, blocks[piece / across], cols, *scratch).Run();
  };
  return ShareOut(threads, WorkersFor(threads, cycles), blocks.size() * across, work);
}

// A piece is a quarter of a tile's rows: those whose scales share cache lines.
GemmStatus Quantize(Isa isa, const Threads& threads, const docc_quantization& q) {
  const int64_t tiles = CeilDiv(q.m, DOCC_SCALE_ROWS), columns = scale_columns(q.mode, q.k);
  const float factor = q.factors ? *q.factors : q.factor;
  auto work = [&](int, int64_t piece) {
    const int64_t group = piece / 4 / tiles, tile = piece / 4 % tiles, first = piece % 4 * 8;
    unsigned char* scales = q.scales + piece / 4 * DOCC_SCALE_ROWS * columns;
    for (int64_t column = 0; column < columns; column += DOCC_SCALE_COLUMNS)
      std::memset(scales + scale_offset(first, column, columns), 0, 32 * DOCC_SCALE_COLUMNS);
    for (int64_t i = 0; i < 32; ++i) {
      const int64_t in_tile = first + i % 8 + i / 8 * 32, row = tile * DOCC_SCALE_ROWS + in_tile;
      if (row >= q.m) break;
      FormatsFor(isa).quantize(q, factor, RowOf(q.input, group, row),
                               q.values + (group * q.m + row) * (q.k * value_bits(q.mode) / 8),
                               scales + scale_offset(in_tile, 0, columns));
    }
    return GemmStatus::kOk;
  };
  return ShareOut(threads, WorkersFor(threads, 1.0 * q.groups * q.m * q.k), q.groups * tiles * 4,
                  work);
}

}  // namespace docc::kernels
