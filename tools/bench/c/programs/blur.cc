// A 5x5 filter on a vector of vectors.

#include <algorithm>
#include <array>
#include <vector>

#include "harness.h"

using Image = std::vector<std::vector<double>>;

static Image sharp, blurred;
static std::array<std::array<double, 5>, 5> filter;

static void prepare(int scale) {
  sharp = blurred = Image(200 * scale, std::vector<double>(200 * scale));
  for (auto& row : sharp) std::generate(row.begin(), row.end(), draw);
  for (auto& row : filter) std::generate(row.begin(), row.end(), draw);
}

static void run() {
  const int height = sharp.size(), width = sharp[0].size();
  for (int i = 2; i < height - 2; ++i) {
    for (int j = 2; j < width - 2; ++j) {
      double sum = 0;
      for (int p = 0; p < 5; ++p)
        for (int q = 0; q < 5; ++q) sum += filter[p][q] * sharp[i + p - 2][j + q - 2];
      blurred[i][j] = sum;
    }
  }
}

static double digest() {
  double sum = 0;
  for (const auto& row : blurred) sum += weighted(row.data(), row.size());
  return sum;
}
