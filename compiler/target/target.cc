#include "compiler/target/target.h"

#include <algorithm>
#include <string>

#include "compiler/ir/errors.h"
#include "compiler/runtime/device/abi.h"

namespace docc {
namespace {

struct NamedBackend {
  std::string_view name;
  Backend backend;
};

constexpr NamedBackend kBackends[] = {
    {"none", Backend::kNone},     {"sequential", Backend::kSequential},
    {"openmp", Backend::kOpenMp}, {"cuda", Backend::kGpu},
    {"rocm", Backend::kGpu},
};

struct Category {
  std::string_view name;
  int max_unroll;
  int64_t parallel_min_work;
  int64_t fusion_max_size;
  Caches caches;
};

// Small cores have little room for code and wake slowly; a server has more threads to wake than
// a desktop.
constexpr Category kCategories[] = {
    {"edge", 2, 60000, 250, {32 << 10, 256 << 10, 1 << 20}},
    {"desktop", 4, 10000, 600, {32 << 10, 512 << 10, 16 << 20}},
    {"server", 4, 14000, 600, {32 << 10, 1 << 20, 32 << 20}},
};

constexpr Op kAvxInstructions[] = {Op::kSqrt,  Op::kFloor, Op::kCeil,
                                   Op::kTrunc, Op::kRint,  Op::kMulHigh};

constexpr Cpu kCpuLevels[] = {
    {.level = "baseline", .description = "any x86-64 CPU"},
    {.level = "avx2",
     .description = "a CPU with AVX2 (x86-64-v3)",
     .c_flags = "-mavx2 -mfma -mf16c -mbmi -mbmi2",
     .isa = "avx2",
     .vector_bytes = 32,
     .has_fma = true,
     .has_vector_math = true,
     .has_streaming_stores = true,
     .masked_moves = {.element_bytes = 4, .vector_bytes = 16},
     .bools_per_store = 16,
     .vector_instructions = kAvxInstructions},
    {.level = "avx512",
     .description = "a CPU with AVX-512 (x86-64-v4)",
     .c_flags = "-mavx2 -mfma -mf16c -mbmi -mbmi2 -mavx512f -mavx512vl -mavx512dq -mavx512bw "
                "-mavx512cd -mprefer-vector-width=512",
     .isa = "avx512",
     .vector_bytes = 64,
     .accumulators = 16,
     .has_fma = true,
     .has_vector_math = true,
     .has_streaming_stores = true,
     .masked_moves = {.element_bytes = 4, .vector_bytes = 16},
     .vector_instructions = kAvxInstructions},
};

// The runtime launches the kernels, so its ABI fixes the size of a block and of its memory.
constexpr Gpu kGpu{
    .block_threads = DOCC_BLOCK, .shared_bytes = DOCC_SHARED_BYTES, .vector_bytes = 16};

template <typename Row, size_t N>
Row Find(const Row (&table)[N], std::string_view Row::* key, std::string_view name,
         const std::string& what) {
  const Row* row = std::ranges::find(table, name, key);
  if (row == std::end(table))
    throw InvalidInput("unknown " + what + " '" + std::string(name) + "'");
  return *row;
}

}  // namespace

bool Cpu::HasMaskedMoves(Type type, int lanes) const {
  return HasMaskedMoves() && ByteSize(type) >= masked_moves.element_bytes &&
         lanes * ByteSize(type) >= masked_moves.vector_bytes;
}

bool Cpu::HasVectorInstruction(Op op) const {
  return op == Op::kFma ? has_fma : std::ranges::count(vector_instructions, op) > 0;
}

std::span<const Cpu> CpuLevels() { return kCpuLevels; }

Target Target::For(std::string_view name, std::string_view category, std::string_view level,
                   const Caches& detected) {
  const Category usual = Find(kCategories, &Category::name, category, "category");
  return {
      .backend = Find(kBackends, &NamedBackend::name, name, "target").backend,
      .cpu = Find(kCpuLevels, &Cpu::level, level, "CPU level"),
      .gpu = kGpu,
      // A large last level is shared with other cores and programs, so the category's size caps it.
      .caches = {detected.l1 ? detected.l1 : usual.caches.l1,
                 detected.l2 ? detected.l2 : usual.caches.l2,
                 detected.l3 ? std::min(detected.l3, usual.caches.l3) : usual.caches.l3},
      .max_unroll = usual.max_unroll,
      .parallel_min_work = usual.parallel_min_work,
      .fusion_max_size = usual.fusion_max_size};
}

}  // namespace docc
