#include "kernels/cpu/symmetric.h"

#include <algorithm>

#include "kernels/cpu/driver.h"
#include "kernels/cpu/product.h"

namespace docc::kernels {
namespace {

constexpr int64_t kMinSide = 128;
constexpr int64_t kMinDepth = 32;
// Halves are cut at whole tiles of every machine.
constexpr int64_t kSideUnit = 48;
constexpr int64_t kMirroredRows = 16;

// The corner below the diagonal is complete piece by piece, and each piece is then copied across.
template <typename T>
struct Corner {
  const Product<T>& whole;
  const Epilogue& epilogue;
  int64_t first_row;
  int64_t first_col;
  bool mirrored;

  static void Finish(void* context, Range rows, Range cols) {
    const Corner& self = *static_cast<Corner*>(context);
    rows.begin += self.first_row;
    cols.begin += self.first_col;
    const Matrix<T>& c = self.whole.c;
    for (int64_t i = 0; self.mirrored && i < rows.size; i += kMirroredRows) {
      const int64_t row = rows.begin + i;
      CopyMatrix(cols.size, std::min(kMirroredRows, rows.size - i),
                 Matrix<T>{At(c, row, cols.begin), c.col_stride, c.row_stride},
                 Matrix<T>{At(c, cols.begin, row), c.row_stride, c.col_stride});
    }
    if (self.epilogue.run == nullptr) return;
    self.epilogue.run(self.epilogue.context, rows, cols);
    if (self.mirrored) self.epilogue.run(self.epilogue.context, cols, rows);
  }
};

template <typename T>
GemmStatus ComputeSquare(const KernelSet<T>& kernels, const Threads& threads, const Product<T>& p,
                         const Epilogue& epilogue, Range side) {
  auto compute = [&](Range rows, Range cols) {
    Corner<T> corner{p, epilogue, rows.begin, cols.begin, rows.begin != cols.begin};
    return Compute(kernels, threads, Part(p, rows, cols, {0, p.k}), {Corner<T>::Finish, &corner});
  };
  if (side.size < kMinSide) return compute(side, side);
  const Range first{side.begin, CeilDiv(side.size / 2, kSideUnit) * kSideUnit};
  const Range second{first.begin + first.size, side.size - first.size};
  for (const Range half : {first, second}) {
    const GemmStatus status = ComputeSquare(kernels, threads, p, epilogue, half);
    if (status != GemmStatus::kOk) return status;
  }
  return compute(second, first);
}

}  // namespace

template <typename T>
bool IsWorthHalving(const Product<T>& p) {
  return p.m >= kMinSide && p.k >= kMinDepth && p.m == p.n && !p.accumulate &&
         p.a.data == p.b.data && p.a.row_stride == p.b.col_stride &&
         p.a.col_stride == p.b.row_stride;
}

template <typename T>
GemmStatus ComputeSymmetric(const KernelSet<T>& kernels, const Threads& threads,
                            const Product<T>& p, const Epilogue& epilogue) {
  return ComputeSquare(kernels, threads, p, epilogue, {0, p.m});
}

template bool IsWorthHalving(const Product<float>&);
template bool IsWorthHalving(const Product<double>&);
template GemmStatus ComputeSymmetric(const KernelSet<float>&, const Threads&, const Product<float>&,
                                     const Epilogue&);
template GemmStatus ComputeSymmetric(const KernelSet<double>&, const Threads&,
                                     const Product<double>&, const Epilogue&);

}  // namespace docc::kernels
