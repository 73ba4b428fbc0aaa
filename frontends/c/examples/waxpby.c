// docc -O3 -docc-tune=openmp waxpby.c -o waxpby

#include <stdio.h>
#include <stdlib.h>

void waxpby(int n, double alpha, const double* x, double beta, const double* y, double* w) {
  for (int i = 0; i < n; i++) w[i] = alpha * x[i] + beta * y[i];
}

int main(void) {
  const int n = 4000000;
  double *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y), *w = malloc(n * sizeof *w);
  if (!x || !y || !w) return 1;
  for (int i = 0; i < n; i++) x[i] = i, y[i] = n - i;
  waxpby(n, 2.0, x, 3.0, y, w);
  double total = 0;
  for (int i = 0; i < n; i++) total += w[i];
  printf("%.0f\n", total);
  free(x), free(y), free(w);
}
