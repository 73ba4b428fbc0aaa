// Forces between all pairs of bodies, in an array of structs.

#include "harness.h"

typedef struct {
  double x, y, z, mass;
} Body;

static int count;
static Body* bodies;
static double* forces;

static void prepare(int scale) {
  count = 600 * scale, bodies = (Body*)drawn(4L * count), forces = drawn(3L * count);
}

static void run(void) {
  for (int i = 0; i < count; i++) {
    double fx = 0, fy = 0, fz = 0;
    for (const Body* other = bodies; other != bodies + count; other++) {
      const double dx = other->x - bodies[i].x, dy = other->y - bodies[i].y,
                   dz = other->z - bodies[i].z;
      const double square = dx * dx + dy * dy + dz * dz + 1e-3,
                   pull = other->mass / (square * sqrt(square));
      fx += pull * dx, fy += pull * dy, fz += pull * dz;
    }
    forces[3 * i] = fx, forces[3 * i + 1] = fy, forces[3 * i + 2] = fz;
  }
}

static double digest(void) { return weighted(forces, 3L * count); }
