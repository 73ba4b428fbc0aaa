// The power method on a sparse matrix in compressed rows.

#include "harness.h"

typedef struct {
  int rows, *starts, *columns;
  double* values;
} Sparse;

static Sparse matrix;
static double *x, *y;

static void prepare(int scale) {
  const int n = 10000 * scale;
  matrix = (Sparse){n, calloc(n + 1, sizeof(int)), malloc(30L * n * sizeof(int)), drawn(30L * n)};
  for (int i = 0; i < n; i++) {
    matrix.starts[i + 1] = matrix.starts[i] + 10 + rand() % 20;
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; k++)
      matrix.columns[k] = (i + rand() % 500) % n;
  }
  x = drawn(n), y = drawn(n);
}

static void multiply(const Sparse* a, const double* in, double* out) {
  for (int i = 0; i < a->rows; i++) {
    double sum = 0;
    for (int k = a->starts[i]; k < a->starts[i + 1]; k++) sum += a->values[k] * in[a->columns[k]];
    out[i] = sum;
  }
}

static void run(void) {
  for (int step = 0; step < 50; step++) {
    multiply(&matrix, x, y);
    double squares = 0;
    for (int i = 0; i < matrix.rows; i++) squares += y[i] * y[i];
    for (int i = 0; i < matrix.rows; i++) x[i] = y[i] / sqrt(squares);
  }
}

static double digest(void) { return weighted(x, matrix.rows); }
