// Many calls on a few elements, where there is nothing to gain and nothing may be lost.

#include "harness.h"

static int calls, width;
static double *matrix, *x, *y;

static void prepare(int scale) {
  calls = 300000 * scale, width = 4 + scale % 3;
  matrix = drawn(width * width), x = drawn(width), y = drawn(width);
}

static void multiply(int n, const double* a, const double* in, double* out) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += a[i * n + j] * in[j];
    out[i] = 1 + 0.1 * sum;
  }
}

static void run(void) {
  void (*volatile opaque)(int, const double*, const double*, double*) = multiply;
  for (int k = 0; k < calls; k++) opaque(width, matrix, k % 2 ? x : y, k % 2 ? y : x);
}

static double digest(void) { return weighted(x, width); }
