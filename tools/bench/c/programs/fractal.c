// Escape times, with an inner loop that ends early.

#include "harness.h"

static int size;
static double* image;

static void prepare(int scale) { size = 100 * scale, image = drawn((long)size * size); }

static int escape_time(double x, double y) {
  for (int k = 0; k < 100; k++) {
    if (x * x + y * y > 4) return k;
    const double next = x * x - y * y - 0.12;
    y = 2 * x * y + 0.74, x = next;
  }
  return 100;
}

static void run(void) {
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++)
      image[i * size + j] = escape_time(3.0 * j / size - 1.5, 3.0 * i / size - 1.5);
}

static double digest(void) { return weighted(image, (long)size * size); }
