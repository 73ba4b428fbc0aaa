// What the wrapper of every exported library starts with, after the text of
// compiler/runtime/core/abi.h. It has no includes but the compiler's own, as there may be no C
// library headers.

#include <stdbool.h>
#include <stdint.h>

#define DOCC_PUBLIC __attribute__((visibility("default")))

enum { DOCC_RAISED = 1, DOCC_BAD_ARGUMENT, DOCC_NO_MEMORY, DOCC_WRONG_CPU };

typedef int docc_entry_type(docc_context*, const docc_word*, docc_word*);

// compiler/runtime/standalone has these.
int docc_standalone_run(int level, docc_entry_type* entry, const docc_word* arguments,
                        docc_word* results, const int* owners, docc_context* outcome);
void* docc_standalone_allocate(long bytes);
void docc_standalone_free(void* owner);

int snprintf(char*, unsigned long, const char*, ...);

typedef struct {
  docc_entry_type* entry;
  const char* const* failures;  // A format for each site.
  const char* const* files;
} docc_part;

static _Thread_local char docc_message[512];

static int docc_fail(int status, const char* text) {
  snprintf(docc_message, sizeof docc_message, "%s", text);
  return status;
}

// Returns -1 if the part is not for these arguments, and has done nothing.
static int docc_run(int level, const docc_part* part, const docc_word* arguments,
                    docc_word* results, const int* owners) {
  docc_context outcome;
  const int status = docc_standalone_run(level, part->entry, arguments, results, owners, &outcome);
  if (status == DOCC_OK) return 0;
  if (status == DOCC_GUARD_FAILED) return -1;
  if (status < 0) return docc_fail(DOCC_WRONG_CPU, "the library was exported for a newer CPU");
  if (outcome.site < 0) return docc_fail(DOCC_NO_MEMORY, "out of memory");
  const long* d = outcome.details;
  char text[400];
  snprintf(text, sizeof text, part->failures[outcome.site], d[0], d[1], d[2], d[3], d[4], d[5]);
  if (!outcome.line) return docc_fail(DOCC_RAISED, text);
  snprintf(docc_message, sizeof docc_message, "%s (%s:%d)", text, part->files[outcome.file],
           outcome.line);
  return DOCC_RAISED;
}

// The bytes of a dense array, or -1 if it cannot be one.
static int64_t docc_bytes(const void* data, int64_t bytes, int alignment, int rank,
                          const int64_t* shape) {
  for (int d = 0; d < rank; ++d) {
    if (shape[d] < 0 || __builtin_mul_overflow(bytes, shape[d], &bytes)) return -1;
  }
  return bytes && (!data || (uintptr_t)data % alignment) ? -1 : bytes;
}

static bool docc_overlap(const void* a, int64_t a_bytes, const void* b, int64_t b_bytes) {
  const uintptr_t x = (uintptr_t)a, y = (uintptr_t)b;
  return a_bytes && b_bytes && x < y + b_bytes && y < x + a_bytes;
}
