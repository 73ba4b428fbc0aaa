// What the workloads share. Each defines `prepare`, `run` and `digest`.
// The argument scales its sizes, so that no compiler knows them.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void prepare(int scale);
static void run(void);
static double digest(void);

// Between 0 and 1.
static double draw(void) { return rand() / (double)RAND_MAX; }

static double* drawn(long count) {
  double* x = (double*)malloc(count * sizeof *x);
  for (long i = 0; i < count; i++) x[i] = draw();
  return x;
}

// A sum that depends on where each value is.
static double weighted(const double* x, long count) {
  double sum = 0;
  for (long i = 0; i < count; i++) sum += fabs(x[i]) * (1 + i % 7);
  return sum;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int count, char** words) {
  prepare(count > 1 ? atoi(words[1]) : 1);
  void (*volatile opaque)(void) = run;
  const double start = now();
  opaque();
  const double seconds = now() - start;
  printf("%.9f %.17g\n", seconds, digest());
}
