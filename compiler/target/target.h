// Where the code runs. Passes and the code generator ask what the machine can do, and never which
// machine it is.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace docc {

// What runs the loops. kNone is one CPU thread, with the user's own loops left in their order.
enum class Backend { kNone, kSequential, kOpenMp, kGpu };

// The smallest elements and vectors that can be loaded and stored under a mask. Zeros mean none.
struct MaskedMoves {
  int element_bytes = 0;
  int vector_bytes = 0;
};

// What the CPUs of one level can do. The defaults are those of portable C.
struct Cpu {
  std::string_view level;
  // Which machines run its code, as it follows "It needs".
  std::string_view description;
  // The C compiler's flags that enable its instructions, between spaces.
  std::string_view c_flags;
  // The name of its instruction table in codegen/isa.
  std::string_view isa = "portable";
  int vector_bytes = 16;
  // The vector registers that may hold running totals.
  int accumulators = 8;
  int cache_line_bytes = 64;
  bool has_fma = false;
  // Whether functions such as exp, pow and fmod have vector forms. Those need fused multiply-adds.
  bool has_vector_math = false;
  // Whether a store can go past the caches.
  bool has_streaming_stores = false;
  MaskedMoves masked_moves;
  // Where narrowing a mask to bytes is slow, several masks are narrowed and stored together, with
  // this many lanes in all.
  int bools_per_store = 1;
  // The operations that C has no operator for, but this level has a vector instruction.
  std::span<const Op> vector_instructions;

  bool HasMaskedMoves() const { return masked_moves.vector_bytes != 0; }
  bool HasMaskedMoves(Type type, int lanes) const;
  bool HasVectorInstruction(Op op) const;
};

std::span<const Cpu> CpuLevels();

// What kernels may count on, with the GPUs of every vendor.
struct Gpu {
  int block_threads;
  // The shared memory that the arrays of a block may take.
  int shared_bytes;
  // The most that a thread loads or stores with one instruction.
  int vector_bytes;
};

// The bytes of each data cache that one core sees. Zero stands for unknown.
struct Caches {
  int64_t l1 = 0;
  int64_t l2 = 0;
  int64_t l3 = 0;
};

struct Target {
  Backend backend;
  Cpu cpu;  // With a GPU, that of the host.
  Gpu gpu;
  Caches caches;
  // Independent vectors or rows in flight, which hide latency at a price in code size.
  int max_unroll;
  // Estimated cycles below which a loop is not worth waking other threads for.
  int64_t parallel_min_work;
  // Operations in a loop body beyond which fusing more into it stops.
  int64_t fusion_max_size;

  // As in For("openmp", "server", "avx2"). Throws InvalidInput for an unknown name.
  static Target For(std::string_view name, std::string_view category, std::string_view level,
                    const Caches& detected = {});

  bool IsGpu() const { return backend == Backend::kGpu; }
  bool HasThreads() const { return backend == Backend::kOpenMp; }
  bool HasFma() const { return cpu.has_fma || IsGpu(); }
};

}  // namespace docc
