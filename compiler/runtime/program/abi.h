// The contract between the entries that the C compiler writes and the runtime in a program.
//
// A region is the lifted code of some loops. Each list ends with an item of zeros.
//
// `docc_run_region` returns 0 if the original loops must run, and then nothing has changed. If
// `saved` has ranges, the lifted code may fail a check: they are then restored, and the region is
// never tried again. Only a region that is offloaded gets `arrays`, whose `axes` has an extent and
// a stride in elements for each dimension. One that is not `is_readable` may not all be mapped.
//
// The texts for the tools are the starts of JSON objects. The runtime adds what it has measured.
#pragma once

#include "compiler/runtime/core/abi.h"

// clang-format off
extern "C" {
DOCC_DECLARE_AND_QUOTE(kDoccProgramAbiText,
typedef int docc_entry_type(docc_context*, const docc_word* arguments, docc_word* results);
typedef struct { char* start; long bytes; } docc_range;
typedef struct { const long* axes; int rank, position, element_bytes, is_written, is_readable; }
    docc_array;
typedef struct {
  const char* target;
  const char* const* drivers;
  const char* const* blas;
  const char* kernels;
  long kernels_bytes;
  int warp, waits, keeps_copies;
} docc_offload;
typedef struct { const char* region; const char* event; const char* details; } docc_timed;
typedef struct { const char* file; const char* level; int is_threaded; const docc_timed* regions; } docc_timing;
typedef struct { const char* name; const char* dtype; int is_array, rank, element_bytes, is_written; }
    docc_field;
typedef struct { const char* entry; const docc_field* fields; } docc_captured;
typedef struct { const char* index; const char* folder; const docc_captured* regions; }
    docc_capturing;
typedef struct {
  const char* place;
  int level;
  docc_entry_type* entry;
  const docc_offload* offload;
  const docc_timing* timing;
  const docc_capturing* capturing;
  void* state;
} docc_region;
int docc_run_region(docc_region*, const docc_word* arguments, docc_word* results,
                    const docc_range* saved, const docc_array* arrays);
)
}
// clang-format on
