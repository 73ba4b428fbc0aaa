#include "kernels/cpu/test_problem.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <sstream>
#include <thread>
#include <utility>

namespace docc::kernels {
namespace {

std::pair<int64_t, int64_t> DrawStrides(int64_t rows, int64_t cols, char layout, bool input,
                                        std::mt19937& random) {
  if (layout == 'R') return {cols, 1};
  if (layout == 'C') return {1, rows};
  const bool row_major = random() % 2 == 0;
  int64_t inner = random() % 4 == 0 ? 2 : 1;
  int64_t outer = (row_major ? cols : rows) * inner + random() % 4;
  for (int64_t* stride : {&inner, &outer}) {
    if (random() % 6 == 0) *stride = -*stride;
    if (input && random() % 12 == 0) *stride = 0;
  }
  return row_major ? std::pair(outer, inner) : std::pair(inner, outer);
}

template <typename T>
TestMatrix<T> DrawMatrix(int64_t rows, int64_t cols, char layout, bool input, Values values,
                         std::mt19937& random) {
  const auto [row_stride, col_stride] = DrawStrides(rows, cols, layout, input, random);
  TestMatrix<T> x = {{}, 0, row_stride, col_stride};
  if (rows == 0 || cols == 0) return x;
  const int64_t down = (rows - 1) * row_stride;
  const int64_t across = (cols - 1) * col_stride;
  x.origin = -std::min<int64_t>(down, 0) - std::min<int64_t>(across, 0);
  x.storage.assign(std::abs(down) + std::abs(across) + 1, std::numeric_limits<T>::quiet_NaN());
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < cols; ++j) {
      x(i, j) = values == Values::kIntegers ? static_cast<T>(random() % 9) - 4
                                            : static_cast<T>(random()) / T{3e9} - T{0.7};
    }
  }
  return x;
}

template <typename View, typename T>
Matrix<View> ViewOf(TestMatrix<T>& x) {
  return {x.storage.data() + x.origin, x.row_stride, x.col_stride};
}

void RunBackwards(void*, void (*task)(void*, int), void* data, int tasks) {
  while (tasks-- > 0) task(data, tasks);
}

void RunOnThreads(void* count, void (*task)(void*, int), void* data, int tasks) {
  std::atomic<int> next = 0;
  std::vector<std::jthread> threads;
  for (intptr_t i = 0; i < reinterpret_cast<intptr_t>(count); ++i) {
    threads.emplace_back([&] {
      for (int index = next++; index < tasks; index = next++) task(data, index);
    });
  }
}

}  // namespace

template <typename T>
TestProblem<T>::TestProblem(Shape shape, const Layouts& layouts, Values values,
                            std::mt19937& random)
    : shape(shape),
      alpha(random() % 2 == 0             ? 1
            : values == Values::kIntegers ? -0.5
                                          : 0.3),
      accumulate(random() % 2 == 0),
      a(DrawMatrix<T>(shape.m, shape.k, layouts[0], true, values, random)),
      b(DrawMatrix<T>(shape.k, shape.n, layouts[1], true, values, random)),
      c(DrawMatrix<T>(shape.m, shape.n, layouts[2], false, values, random)) {
  if (!accumulate) std::ranges::fill(c.storage, std::numeric_limits<T>::quiet_NaN());
}

template <typename T>
Product<T> TestProblem<T>::product() {
  return {shape.m,    shape.n,     shape.k, alpha, ViewOf<const T>(a), ViewOf<const T>(b),
          accumulate, ViewOf<T>(c)};
}

template <typename T>
void TestProblem<T>::ComputeReference() {
  expected_ = c;
  for (int64_t i = 0; i < shape.m; ++i) {
    for (int64_t j = 0; j < shape.n; ++j) {
      T sum = 0;
      for (int64_t l = 0; l < shape.k; ++l) sum += a(i, l) * b(l, j);
      expected_(i, j) = alpha * sum + (accumulate ? c(i, j) : 0);
    }
  }
}

template <typename T>
std::string TestProblem<T>::Mismatch() const {
  for (size_t e = 0; e < c.storage.size(); ++e) {
    const T got = c.storage[e];
    const T want = expected_.storage[e];
    if (got == want || (std::isnan(got) && std::isnan(want))) continue;
    std::ostringstream text;
    text << "element " << e << " is " << got << ", not " << want << ", with " << sizeof(T)
         << "-byte elements, m=" << shape.m << " n=" << shape.n << " k=" << shape.k << ", strides";
    for (const auto* x : {&a, &b, &c}) text << " (" << x->row_stride << "," << x->col_stride << ")";
    return text.str();
  }
  return "";
}

template class TestProblem<float>;
template class TestProblem<double>;

bool CpuSupports(Isa isa) {
#ifdef __x86_64__
  if (isa == Isa::kAvx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (isa == Isa::kAvx512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl");
  }
#endif
  return isa == Isa::kPortable;
}

Threads BackwardThreads(int count) { return {count, RunBackwards, nullptr, nullptr}; }

Threads RealThreads(int count) {
  return {count, RunOnThreads, nullptr, reinterpret_cast<void*>(intptr_t{count})};
}

}  // namespace docc::kernels
