// Seeded operands for the tests, and the plain loop that is their reference.

#ifndef KERNELS_CPU_TEST_PROBLEM_H_
#define KERNELS_CPU_TEST_PROBLEM_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/kernel_set.h"

namespace docc::kernels {

struct Shape {
  int64_t m;
  int64_t n;
  int64_t k;
};

// The strides of a, b and c, a letter each: 'R' is row-major, 'C' is column-major, and '?' is drawn
// at random, with gaps, reversals and (for inputs) zeros.
using Layouts = std::string;

enum class Values {
  kIntegers,  // Sums are exact in any order.
  kReals,     // Sums round.
};

// A matrix whose allocation is exactly its span, so that a sanitizer sees any access outside it.
// Its gaps hold NaN.
template <typename T>
struct TestMatrix {
  T& operator()(int64_t i, int64_t j) { return storage[origin + i * row_stride + j * col_stride]; }

  std::vector<T> storage;
  int64_t origin;
  int64_t row_stride;
  int64_t col_stride;
};

template <typename T>
class TestProblem {
 public:
  TestProblem(Shape shape, const Layouts& layouts, Values values, std::mt19937& random);

  Product<T> product();

  // Notes what the plain loop makes of c. Comes before the product is run.
  void ComputeReference();

  // Describes the first difference from the reference, in c or in its gaps. Empty if there is none.
  std::string Mismatch() const;

  Shape shape;
  T alpha;
  bool accumulate;
  TestMatrix<T> a;
  TestMatrix<T> b;
  TestMatrix<T> c;

 private:
  TestMatrix<T> expected_;
};

bool CpuSupports(Isa isa);

// Claims `count` threads, and runs the tasks backwards on the calling one.
Threads BackwardThreads(int count);

// Starts `count` threads for each run.
Threads RealThreads(int count);

}  // namespace docc::kernels

#endif  // KERNELS_CPU_TEST_PROBLEM_H_
