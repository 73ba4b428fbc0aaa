// Measures the arithmetic peak or the bandwidth of this machine, and prints it in units per second.
//
//   ceilings THREADS SECONDS float64|float32|BYTES

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// The build defines VECTOR_BYTES.
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));

enum {
  kChains = 12,  // Enough to hide the latency of two FMA units, and few enough for 16 registers.
  kSteps = 200000,
  kStreams = 4,
  kBytesPerSample = 256 << 20,
  kHugePage = 2 << 20,
};

// Does one sample's work on `count` vectors, and returns its flops or bytes.
typedef double (*Kernel)(Doubles* data, size_t count);

// Volatile, so that the compiler cannot fold the arithmetic.
static volatile double half = 0.5;

#define DEFINE_FMA_KERNEL(name, Vector, Scalar)                             \
  static double name(Doubles* data, size_t count) {                         \
    (void)count;                                                            \
    const Vector factor = (Vector){0} + (Scalar)half;                       \
    Vector chains[kChains];                                                 \
    for (int k = 0; k < kChains; ++k) chains[k] = factor + (Scalar)(k + 1); \
    for (int step = 0; step < kSteps; ++step) {                             \
      _Pragma("GCC unroll 12") for (int k = 0; k < kChains; ++k) {          \
        chains[k] = chains[k] * factor + factor;                            \
      }                                                                     \
    }                                                                       \
    for (int k = 0; k < kChains; ++k) data[0] += (Doubles)chains[k];        \
    return 2.0 * kChains * kSteps * (VECTOR_BYTES / sizeof(Scalar));        \
  }

DEFINE_FMA_KERNEL(Fma64, Doubles, double)
DEFINE_FMA_KERNEL(Fma32, Floats, float)

// Several streams keep more cache misses in flight than one.
static double Read(Doubles* data, size_t count) {
  const size_t length = count / kStreams;
  Doubles sums[kStreams][2] = {{{0}}};
  for (size_t i = 0; i + 1 < length; i += 2) {
    for (int k = 0; k < kStreams; ++k) {
      sums[k][0] += data[k * length + i];
      sums[k][1] += data[k * length + i + 1];
    }
  }
  for (int k = 0; k < kStreams; ++k) data[0] += 0.0 * (sums[k][0] + sums[k][1]);
  return (double)count * VECTOR_BYTES;
}

static double Update(Doubles* data, size_t count) {
  const size_t length = count / kStreams;
  const double step = half;
  for (size_t i = 0; i < length; ++i) {
    for (int k = 0; k < kStreams; ++k) data[k * length + i] += step;
  }
  return 2.0 * (double)count * VECTOR_BYTES;
}

static struct {
  Kernel kernel;
  size_t bytes_per_thread;
  size_t repeats;
  double seconds;
  int threads;
  pthread_barrier_t barrier;
  int done;
  double best_rate;
} run;

static double Now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The threads take each sample together. The one whose `leader` is set keeps the clock.
static void* Work(void* leader) {
  const size_t allocated = (run.bytes_per_thread / kHugePage + 2) * kHugePage;
  Doubles* data = aligned_alloc(kHugePage, allocated);
  if (!data) {
    perror("aligned_alloc");
    exit(1);
  }
  madvise(data, allocated, MADV_HUGEPAGE);  // As NumPy does for its large arrays.
  memset(data, 0, allocated);
  // An offset between the streams keeps them out of each other's cache sets.
  const size_t count = kStreams * (run.bytes_per_thread / VECTOR_BYTES / kStreams / 128 * 128 + 18);
  const double deadline = Now() + run.seconds;
  for (;;) {
    pthread_barrier_wait(&run.barrier);
    if (run.done) break;
    // The clock starts before the last thread is released, so no work goes untimed.
    const double start = Now();
    pthread_barrier_wait(&run.barrier);
    double work = 0;
    for (size_t i = 0; i < run.repeats; ++i) work += run.kernel(data, count);
    pthread_barrier_wait(&run.barrier);
    if (leader) {
      const double stop = Now();
      const double rate = run.threads * work / (stop - start);
      if (rate > run.best_rate) run.best_rate = rate;
      run.done = stop > deadline;
    }
  }
  free(data);
  return NULL;
}

static void Measure(Kernel kernel) {
  run.kernel = kernel;
  run.done = 0;
  pthread_t others[run.threads];
  for (int i = 1; i < run.threads; ++i) {
    if (pthread_create(&others[i], NULL, Work, NULL)) {
      fputs("cannot start a thread\n", stderr);
      exit(1);
    }
  }
  Work(&run);
  for (int i = 1; i < run.threads; ++i) pthread_join(others[i], NULL);
}

int main(int argc, char** argv) {
  if (argc != 4) {
    fputs("usage: ceilings THREADS SECONDS float64|float32|BYTES\n", stderr);
    return 2;
  }
  run.threads = (int)strtol(argv[1], NULL, 10);
  run.seconds = strtod(argv[2], NULL);
  pthread_barrier_init(&run.barrier, NULL, run.threads);
  const size_t bytes = strtoull(argv[3], NULL, 10);
  if (bytes) {
    run.bytes_per_thread = bytes / run.threads + 1;
    run.repeats = kBytesPerSample / run.bytes_per_thread + 1;
    Measure(Read);
    Measure(Update);
  } else {
    run.repeats = 4;
    Measure(strcmp(argv[3], "float32") ? Fma64 : Fma32);
  }
  printf("%.6g\n", run.best_rate);
  return 0;
}
