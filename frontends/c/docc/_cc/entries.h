// What the entries of lifted regions use. It follows the text of compiler/runtime/core/abi.h.

typedef __int128 wide;
typedef signed char docc_unaligned_i8 __attribute__((may_alias));
typedef short docc_unaligned_i16 __attribute__((may_alias, aligned(1)));
typedef int docc_unaligned_i32 __attribute__((may_alias, aligned(1)));
typedef long docc_unaligned_i64 __attribute__((may_alias, aligned(1)));
typedef long docc_unaligned_ptr __attribute__((may_alias, aligned(1)));
typedef int docc_entry_type(docc_context*, const docc_word*, docc_word*);
typedef struct {
  int level;
  docc_entry_type* entry;
  char has_failed;
} docc_region;
typedef struct {
  char* start;
  long bytes;
} docc_range;

// compiler/runtime/standalone has these.
void* docc_standalone_allocate(long bytes);
void docc_standalone_free(void* owner);
int docc_standalone_run(int level, docc_entry_type* entry, const docc_word* arguments,
                        docc_word* results, const int* owners, docc_context* outcome);
void perror(const char*);
void abort(void);

static inline wide docc_min(wide a, wide b) { return a < b ? a : b; }
static inline wide docc_max(wide a, wide b) { return a > b ? a : b; }
// The divisor is positive.
static inline wide docc_mod(wide a, wide b) { return a % b + (a % b < 0 ? b : 0); }
static inline wide docc_floordiv(wide a, wide b) { return a / b - (a % b < 0); }
static inline wide docc_select(wide test, wide a, wide b) { return test >= 0 ? a : b; }
static inline wide docc_excess(unsigned long a, unsigned long b) {
  return a > b ? docc_min(a - b, 1L << 62) : 0;
}

// Whether rows of two widths, of which the second start `gap` bytes after the first, never meet.
static inline int docc_interleave(wide pitch, wide second_pitch, wide width, wide second_width,
                                  wide gap) {
  if (pitch != second_pitch || pitch <= 0) return 0;
  return docc_mod(gap, pitch) >= width && docc_mod(gap, pitch) + second_width <= pitch;
}

// Returns 0 if the original loops must run, and then nothing has changed. `saved` ends with a null
// range. If it has others, the lifted code may fail a check, and is then never tried again.
static int docc_run_region(docc_region* region, const docc_word* arguments, docc_word* results,
                           const docc_range* saved) {
  if (__atomic_load_n(&region->has_failed, __ATOMIC_RELAXED)) return 0;
  long bytes = 0;
  for (const docc_range* each = saved; each->start; ++each) bytes += each->bytes;
  char* const copy = bytes ? docc_standalone_allocate(bytes) : 0;
  if (bytes && !copy) return 0;
  char* next = copy;
  for (const docc_range* each = saved; each->start; next += each++->bytes)
    __builtin_memcpy(next, each->start, each->bytes);
  const int no_owners = -1;
  docc_context outcome;
  const int status =
      docc_standalone_run(region->level, region->entry, arguments, results, &no_owners, &outcome);
  if (status == DOCC_FAILED && !copy) {
    // Some arrays may have been written, so the original loops cannot take over.
    perror("docc: a tuned loop could not allocate its temporary arrays");
    abort();
  }
  if (status == DOCC_FAILED) {
    __atomic_store_n(&region->has_failed, 1, __ATOMIC_RELAXED);
    next = copy;
    for (const docc_range* each = saved; each->start; next += each++->bytes)
      __builtin_memcpy(each->start, next, each->bytes);
  }
  docc_standalone_free(copy);
  return status == DOCC_OK;
}
