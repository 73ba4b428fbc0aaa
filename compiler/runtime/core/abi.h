// The contract between generated code and the runtime. Generated libraries link to nothing of
// ours: each lists the functions that it uses by name, and the loader gives it their addresses.
//
// A library exports
//   int docc_entry(docc_context*, const docc_word* arguments, docc_word* results);
//                                      // without a context, it only tests its guards
//   const char* docc_import_names[];   // services, externals and math routines; then null
//   void* docc_imports[];              // their addresses, which the loader fills in
//
// The services below are what the code generator itself calls. An external is the callee of a Call
// statement. All externals have the type `docc_external`, so a new one needs no change here.
//
// A scalar is one word, and so is an array: the address of its first element. A slot is two: its
// owner, then that address. An owner is what `allocate` returned, or 2 * position + 1 for the array
// in an argument.
//
// In a product, `element_bytes` of 2 says that a and b hold bf16, and c holds f32. `method` and
// `method_count` are a kernels::Precision. If `scaled` is not null, it is the one of a and b that
// the program multiplies by alpha.
//
// A recursive function calls `check_stack` if its frame lies below `stack_limit`.
//
// Before a write that may have to be undone, code calls `remember` with the position of an array
// argument, or -1 for all arrays. `element` is null if any element may change. The result says
// whether later writes to that array must be announced too.
//
// Only code with probes counts `operations`, and calls the last three services.
#pragma once

namespace docc {
// The most threads that a call uses. The compiler relies on this bound.
inline constexpr int kMaxThreads = 1024;
}  // namespace docc

// Declares the types here, and keeps their text for the top of every generated file.
#define DOCC_DECLARE_AND_QUOTE(name, ...) \
  __VA_ARGS__ inline constexpr const char* name = #__VA_ARGS__;

// clang-format off
extern "C" {
DOCC_DECLARE_AND_QUOTE(kDoccAbiText,
enum { DOCC_OK, DOCC_FAILED, DOCC_GUARD_FAILED };
enum { DOCC_ANY_SPLIT, DOCC_FIXED_SPLIT, DOCC_WIDE_SPLIT };
enum { DOCC_MAX_CHUNKS = 256, DOCC_FUEL = 200000 };
typedef union { long i; double f; void* p; } docc_word;
typedef struct docc_context docc_context;
typedef int (*docc_chunk)(docc_context*, void* closure, long begin, long end, int chunk);
typedef struct { void* data; long row_stride, column_stride; } docc_matrix;
typedef int (*docc_epilogue)(docc_context*, void* closure, long first_row, long last_row,
                             long first_column, long last_column);
typedef struct {
  long rows, columns, inner;
  double alpha;
  docc_matrix a, b, c;
  int element_bytes, threaded, clears, method, method_count;
  docc_epilogue epilogue;
  void* closure;
  const docc_matrix* scaled;
} docc_product;
struct docc_context {
  const struct docc_gpu* gpu;
  int site, file, line;
  long details[6];
  long operations;
  int caller_file, caller_line;
  unsigned long stack_limit;
};
typedef int docc_external(docc_context*, const docc_word* inputs, docc_word* outputs);
void* docc_allocate(docc_context*, long bytes);
void docc_retain(void* owner);
void docc_release(void* owner);
int docc_discard(void* owner, int is_written_next);
int docc_poll(docc_context*);
int docc_check_stack(docc_context*);
int docc_parallel_for(docc_context*, docc_chunk, void* closure, long begin, long end, long step,
                      double shares, int split);
int docc_team_size(void);
int docc_remember(docc_context*, int position, void* element, int bytes);
int docc_matmul(docc_context*, const docc_product*);
void docc_begin_region(docc_context*, int region, double bytes);
int docc_end_region(docc_context*);
int docc_capture(docc_context*, int region, int is_end, const docc_word* surroundings);
)
}
// clang-format on
