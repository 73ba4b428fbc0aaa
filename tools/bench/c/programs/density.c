// A kernel density estimate, whose time goes into `exp`.

#include "harness.h"

static size_t count, points;
static double *samples, *density;

static void prepare(int scale) {
  count = 1000 * scale, points = 200 * scale, samples = drawn(count), density = drawn(points);
}

static double bell(double x) { return exp(-0.5 * x * x); }

static void run(void) {
  for (size_t p = 0; p < points; p++) {
    density[p] = 0;
    for (size_t k = 0; k < count; k++) density[p] += bell((samples[k] - (double)p / points) / 0.05);
  }
}

static double digest(void) { return weighted(density, points); }
