// What the entries of lifted regions use. It follows the text of compiler/runtime/core/abi.h.

typedef __int128 wide;
typedef signed char docc_unaligned_i8 __attribute__((may_alias));
typedef short docc_unaligned_i16 __attribute__((may_alias, aligned(1)));
typedef int docc_unaligned_i32 __attribute__((may_alias, aligned(1)));
typedef long docc_unaligned_i64 __attribute__((may_alias, aligned(1)));
typedef long docc_unaligned_ptr __attribute__((may_alias, aligned(1)));
typedef int docc_entry_type(docc_context*, const docc_word*, docc_word*);

// compiler/runtime/standalone has this.
int docc_standalone_run(int level, docc_entry_type* entry, const docc_word* arguments,
                        docc_word* results, const int* owners, docc_context* outcome);
void perror(const char*);
void abort(void);

static inline wide docc_min(wide a, wide b) { return a < b ? a : b; }
static inline wide docc_max(wide a, wide b) { return a > b ? a : b; }
// The divisor is positive.
static inline wide docc_mod(wide a, wide b) { return a % b + (a % b < 0 ? b : 0); }
static inline wide docc_floordiv(wide a, wide b) { return a / b - (a % b < 0); }

// Returns 0 if the CPU is too old or a size too large, and nothing has been done.
static int docc_run_region(int level, docc_entry_type* entry, const docc_word* arguments,
                           docc_word* results) {
  const int no_owners = -1;
  docc_context outcome;
  const int status = docc_standalone_run(level, entry, arguments, results, &no_owners, &outcome);
  if (status == DOCC_FAILED) {
    // Some arrays may have been written, so the original loops cannot take over.
    perror("docc: a tuned loop could not allocate its temporary arrays");
    abort();
  }
  return status == DOCC_OK;
}
