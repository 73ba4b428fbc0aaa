// What the host code of a GPU target calls, through the `gpu` of its context. Such a library also
// exports `const char docc_kernels[]`, the source of its kernels.
//
// Its arrays have only nominal addresses: `place` gives the real ones. Each function that returns
// an int returns a status.
//
// Every kernel but those of products starts with five arguments that the runtime fills in:
//   u64* state      the words below, and then the cells of the scalars that kernels write
//   u8* workspace   the blocks' partial results, and then the groups' memory
//   i64 serial      the number of this launch in its call, from 1
//   i64 lanes       the threads of a group: one, a warp or a block
//   i64 in_shared   whether the groups' memory is shared memory, after DOCC_SCRATCH_BYTES
// A failed check stores its serial number, and for each 32-bit piece of its site, file, line and
// details the greatest `~iteration << 32 | piece`, which leaves those of the first iteration.
#pragma once

#include "compiler/runtime/core/abi.h"

namespace docc {

// The lengths at which a row goes from a thread to a warp, and from a warp to a block, unless the
// kernel's other sizes and strides decide. A tile counts as one row.
constexpr long kLongestThreadRow = 32, kShortestBlockRow = 1024;

}  // namespace docc

// clang-format off
DOCC_DECLARE_AND_QUOTE(kDoccKernelAbiText,
enum { DOCC_FAILURE_PIECES = 15, DOCC_FAILED_SERIAL = 15, DOCC_TICKET = 16, DOCC_FIRST_CELL = 17 };
enum { DOCC_BLOCK = 256, DOCC_SCRATCH_BYTES = 128, DOCC_SHARED_BYTES = 40960 };
enum { DOCC_TILE = 64, DOCC_TILE_DEPTH = 16 };
)

DOCC_DECLARE_AND_QUOTE(kDoccGpuAbiText,
enum { DOCC_READS = 1, DOCC_WRITES = 2 };
typedef struct { void* owner; void* address; int access; long filled_bytes; } docc_operand;
typedef struct {
  const char* kernel;
  unsigned long iterations;
  long width, group_bytes;
  int lanes, prefers_threads, partial_words, state_words, checks, argument_count;
  docc_word* arguments;
} docc_launch;
typedef struct { void* owner; void* address; long batch_stride, row_stride, column_stride; }
    docc_matrices;
typedef struct {
  const char* kernel;
  long count, rows, columns, inner;
  double alpha;
  docc_matrices a, b, c;
  int element_bytes, clears, may_use_library, method, method_count;
} docc_products;
struct docc_gpu {
  void* (*allocate)(docc_context*, long bytes);
  int (*place)(docc_context*, docc_operand*, int count, int on_device);
  int (*launch)(docc_context*, const docc_launch*);
  int (*multiply)(docc_context*, const docc_products*);
  int (*read)(docc_context*, void* owner, const void* address, void* value, long bytes);
  int (*fetch)(docc_context*, int cell, void* value, long bytes);
  int (*give)(docc_context*, docc_word* slot, int is_result);
  int (*publish)(docc_context*);
  void (*note_host_work)(docc_context*, int file, int line);
};
)
// clang-format on
