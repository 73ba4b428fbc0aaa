#include "compiler/runtime/device/integer_products.h"

#include <algorithm>

#include "compiler/runtime/device/toolkit.h"
#include "kernels/common/scheme.h"
#include "kernels/portable/integer_arguments.h"

namespace docc::runtime::gpu {
namespace {

// The scratch memory to aim for. Larger products take several rounds, by rows and by matrices.
constexpr long kRoundBytes = 256 << 20;
// The vendors' BLAS libraries want the rows of int8 operands and of their sums aligned to this.
constexpr long kRowAlignment = 16;

// One piece of the sums of a stack of products.
class IntegerProducts {
 public:
  IntegerProducts(const Stream& stream, Module& module, const docc_products& given, long first,
                  long k)
      : stream_(stream), module_(module), given_(given), first_(first) {
    p_.scheme = kernels::MakeScheme({given.method, given.method_count}, given.element_bytes, k);
    p_.element_bytes = given.element_bytes;
    p_.k = k;
    p_.plane_bytes = round_up(k, kRowAlignment);
    p_.term_stride = round_up(given.columns, kRowAlignment);
    p_.alpha = given.alpha;
    p_.clears = given.clears && first == 0;
  }

  void Run() {
    const long m = given_.rows, n = given_.columns,
               row_bytes = 4 * p_.scheme.planes * p_.term_stride;
    const long rows = std::min(m, round_up(kRoundBytes / row_bytes + 1, DOCC_INTEGER_TILE));
    const long count =
        std::clamp(kRoundBytes / (m * row_bytes + (m + n) * LineBytes()), 1L, given_.count);
    const DeviceMemory digits(stream_, count * (m + n) * LineBytes());
    const DeviceMemory units(stream_, count * (m + n) * sizeof(double));
    const DeviceMemory terms(stream_, count * rows * row_bytes);
    p_.terms = reinterpret_cast<int*>(terms.data());
    for (long batch = 0; batch < given_.count; batch += count) {
      p_.count = std::min(count, given_.count - batch);
      p_.a = {From(given_.a, batch, first_), m, reinterpret_cast<signed char*>(digits.data()),
              reinterpret_cast<double*>(units.data())};
      const docc_matrices& b = given_.b;
      p_.b = {
          From({b.owner, b.address, b.batch_stride, b.column_stride, b.row_stride}, batch, first_),
          n, p_.a.digits + count * m * LineBytes(), p_.a.units + count * m};
      p_.c = From(given_.c, batch, 0);
      for (p_.encodes_b = 0; p_.encodes_b < 2; ++p_.encodes_b) {
        Start("integer_encode", pieces(p_.count * (p_.encodes_b ? n : m), DOCC_ENCODED_LINES),
              DOCC_BLOCK * sizeof(long));
      }
      for (p_.first_row = 0; p_.first_row < m; p_.first_row += rows) {
        p_.rows = std::min(rows, m - p_.first_row);
        for (p_.term = 0; p_.term < p_.scheme.planes; ++p_.term) MultiplyPlanes();
        Start("integer_decode", pieces(p_.count * p_.rows * n, DOCC_BLOCK), 0);
      }
    }
  }

 private:
  long LineBytes() const { return p_.scheme.planes * p_.plane_bytes; }

  docc_floats From(const docc_matrices& x, long batch, long column) const {
    const long offset = batch * x.batch_stride + column * x.column_stride;
    return {static_cast<char*>(x.address) + offset * p_.element_bytes, x.batch_stride, x.row_stride,
            x.column_stride};
  }

  void Start(const char* kernel, long blocks, unsigned shared_bytes) {
    stream_.LaunchStriding(module_.Kernel(kernel), blocks, shared_bytes, &p_);
  }

  void MultiplyPlanes() {
    const docc_span span = span_of(&p_.scheme, p_.term);
    const long line = LineBytes(), plane = p_.plane_bytes, matrix = p_.rows * p_.term_stride;
    const docc_products products{
        .count = p_.count,
        .rows = p_.rows,
        .columns = p_.b.lines,
        .inner = span.planes * plane,
        .alpha = 1,
        .a = {nullptr, p_.a.digits + p_.first_row * line + span.a * plane, p_.a.lines * line, line,
              1},
        .b = {nullptr, p_.b.digits + span.b * plane, p_.b.lines * line, 1, line},
        .c = {nullptr, p_.terms + p_.term * p_.count * matrix, matrix, p_.term_stride, 1},
        .element_bytes = 1,
        .clears = true};
    if (given_.may_use_library && Toolkit::Of(stream_).blas.Multiply(stream_, products)) return;
    Start("integer_multiply",
          p_.count * pieces(p_.rows, DOCC_INTEGER_TILE) * pieces(p_.b.lines, DOCC_INTEGER_TILE),
          2 * DOCC_INTEGER_WORDS * (DOCC_INTEGER_TILE + 1) * sizeof(int));
  }

  const Stream& stream_;
  Module& module_;
  const docc_products& given_;
  const long first_;
  docc_integer_product p_{};
};

}  // namespace

void MultiplyOnIntegers(const Stream& stream, Module& module, const docc_products& p) {
  const long step = kernels::MaxDepth({p.method, p.method_count});
  for (long first = 0; first < p.inner; first += step)
    IntegerProducts(stream, module, p, first, std::min(step, p.inner - first)).Run();
}

}  // namespace docc::runtime::gpu
