// What the entries of lifted regions use. It follows the texts of the runtime's two abi.h.

typedef __int128 wide;
typedef signed char docc_unaligned_i8 __attribute__((may_alias));
typedef short docc_unaligned_i16 __attribute__((may_alias, aligned(1)));
typedef int docc_unaligned_i32 __attribute__((may_alias, aligned(1)));
typedef long docc_unaligned_i64 __attribute__((may_alias, aligned(1)));
typedef long docc_unaligned_ptr __attribute__((may_alias, aligned(1)));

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

// The runtime makes system calls, of which the program must see nothing.
int* __errno_location(void);
#define DOCC_KEEPING_ERRNO(call)                           \
  ({                                                       \
    const int before = *__errno_location(), status = call; \
    *__errno_location() = before;                          \
    status;                                                \
  })
