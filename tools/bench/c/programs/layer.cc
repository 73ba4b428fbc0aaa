// A dense layer of a neural network, on a matrix class.

#include <algorithm>
#include <vector>

#include "harness.h"

class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t columns) : rows_(rows), columns_(columns), items_(rows * columns) {
    std::generate(items_.begin(), items_.end(), [] { return draw() - 0.5; });
  }
  double& operator()(size_t i, size_t j) { return items_[i * columns_ + j]; }
  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }

 private:
  size_t rows_ = 0, columns_ = 0;
  std::vector<double> items_;
};

static Matrix input, weights, output;

static void prepare(int scale) {
  input = Matrix(70 * scale, 90 * scale), weights = Matrix(90 * scale, 50 * scale);
  output = Matrix(input.rows(), weights.columns());
}

static void run() {
  for (size_t i = 0; i < input.rows(); ++i) {
    for (size_t j = 0; j < weights.columns(); ++j) {
      double sum = 0;
      for (size_t k = 0; k < input.columns(); ++k) sum += input(i, k) * weights(k, j);
      output(i, j) = std::max(sum, 0.0);
    }
  }
}

static double digest() { return weighted(&output(0, 0), output.rows() * output.columns()); }
