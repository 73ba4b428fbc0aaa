// Calls each kernel with several sizes and overlaps, and prints a digest of all that it has
// changed. The program is linked with --wrap=docc_run_region, and so counts the runs of tuned
// code.

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef unsigned long unsigned_long;
typedef unsigned char unsigned_char;
typedef struct {
  void *a, *b, *c;
  int n, pitch;
  void *rows_a, *rows_b, *rows_c;  // Tables of pointers into the three arrays.
  const int* order;                // Small numbers, some of them negative.
} Grid;
typedef void Kernel(int n, int m, int pitch, const Grid* grid, double* results);

// Each array has this many elements before it and after it, which no subscript goes beyond.
enum { kMargin = 60000, kElements = 4 * kMargin, kRows = 400 };
static int tuned_runs;

#ifdef COUNTS_RUNS
int __real_docc_run_region(void*, void*, void*, void*, void*);
int __wrap_docc_run_region(void* a, void* b, void* c, void* d, void* e) {
  const int has_run = __real_docc_run_region(a, b, c, d, e);
  tuned_runs += has_run;
  return has_run;
}
#endif

// n, m, the pitch, how far b and c lie from a, and by how much their third row is out of line.
static const int kCalls[][6] = {
    {19, 23, 25, kMargin, 2 * kMargin}, {21, 21, 24, 2 * kMargin, kMargin},
    {0, 5, 8, kMargin, 2 * kMargin},    {3, 0, 1, kMargin, 2 * kMargin},
    {9, 12, 7, kMargin, 2 * kMargin},   {12, 9, 14, 0, kMargin},
    {10, 11, 13, 1, 2 * kMargin},       {1, 1, 3, kMargin, kMargin + 2},
    {6, 7, -9, kMargin, 2 * kMargin},   {8, 8, 10, 79, 160},
    {12, 12, 70, 30, kMargin},          {14, 14, 40, kMargin, 2 * kMargin, 1},
};

// Doubles hold small integers, whose sums may be regrouped. A call in which they grow is skipped.
#define DEFINE_RUN(T)                                                                           \
  __attribute__((optnone, noinline)) static void run_##T(const char* name, Kernel* kernel) {    \
    static T memory[kElements], initial[kElements];                                             \
    if (!initial[1]) {                                                                          \
      for (int e = 0; e < kElements; ++e) initial[e] = (T)(e * 7 % 11 % 5 - 1);                 \
    }                                                                                           \
    for (unsigned call = 0; call < sizeof kCalls / sizeof kCalls[0]; ++call) {                  \
      const int* given = kCalls[call];                                                          \
      T* a = (T*)memcpy(memory, initial, sizeof memory) + kMargin;                              \
      static T* rows[3][2 * kRows];                                                             \
      static int order[2 * kRows];                                                              \
      for (int r = -kRows; r < kRows; ++r) {                                                    \
        order[kRows + r] = (r + kRows) * 5 % 13 - 2;                                            \
        for (int k = 0; k < 3; ++k)                                                             \
          rows[k][kRows + r] = a + (k ? given[2 + k] : 0) + r * given[2] + (r == 2) * given[5]; \
      }                                                                                         \
      const Grid grid = {a,                                                                     \
                         a + given[3],                                                          \
                         a + given[4],                                                          \
                         given[0],                                                              \
                         given[2],                                                              \
                         rows[0] + kRows,                                                       \
                         rows[1] + kRows,                                                       \
                         rows[2] + kRows,                                                       \
                         order + kRows};                                                        \
      double results[4] = {0}, largest = 0;                                                     \
      unsigned long digest = 0;                                                                 \
      tuned_runs = 0;                                                                           \
      feclearexcept(FE_ALL_EXCEPT);                                                             \
      kernel(given[0], given[1], given[2], &grid, results);                                     \
      const int is_inexact = (T)0.5 && fetestexcept(FE_INEXACT);                                \
      for (int block = 0; block < kElements; block += 100) {                                    \
        if (!memcmp(memory + block, initial + block, 100 * sizeof(T))) continue;                \
        for (int e = block; e < block + 100; ++e) {                                             \
          if (memory[e] == initial[e]) continue;                                                \
          if ((T)0.5) largest = fmax(largest, fabs((double)memory[e]));                         \
          digest = digest * 1000003 + e * 31 + (largest < 1e6 ? (long)memory[e] : 0);           \
        }                                                                                       \
      }                                                                                         \
      printf("%s %u %d %d %lu %.17g %.17g %.17g\n", name, call, tuned_runs,                     \
             is_inexact || largest >= 1e6, digest, results[0] + 0.0, results[1] + 0.0,          \
             results[2] + 0.0);                                                                 \
    }                                                                                           \
  }
DEFINE_RUN(double)
DEFINE_RUN(unsigned)
DEFINE_RUN(unsigned_long)
DEFINE_RUN(unsigned_char)
DEFINE_RUN(short)

#define KERNEL(name, T)                                    \
  Kernel name;                                             \
  static void check_##name(void) { run_##T(#name, name); } \
  __attribute__((noinline)) void name(int n, int m, int pitch, const Grid* grid, double* results)
