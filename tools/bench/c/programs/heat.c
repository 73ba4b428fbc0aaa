// Heat flow on a plate, with rows behind `double**` and buffers that are swapped.

#include "harness.h"

static int size, steps;
static double **plate, **spare;

static double** rows(int n) {
  double **table = malloc(n * sizeof *table), *all = drawn((long)n * n);
  for (int i = 0; i < n; i++) table[i] = all + (long)i * n;
  return table;
}

static void prepare(int scale) {
  size = 150 * scale, steps = 100, plate = rows(size), spare = rows(size);
}

static void run(void) {
  double **u = plate, **v = spare;
  const int n = size, count = steps;
  for (int t = 0; t < count; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] = 0.6 * u[i][j] + 0.1 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    double** old = u;
    u = v, v = old;
  }
}

static double digest(void) { return weighted(plate[0], (long)size * size); }
