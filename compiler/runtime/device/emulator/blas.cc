// Emulates cuBLAS and hipBLAS: batches of column-major products.

#include <algorithm>
#include <bit>

#include "compiler/runtime/device/emulator/current.h"
#include "compiler/runtime/device/emulator/machine.h"

namespace docc::emulator {
namespace {

// Both libraries have these statuses, under other numbers.
constexpr int kDone = 0, kRefused = 1;

struct Handle {
  int device;
  void* stream = nullptr;
};

template <typename T>
struct Matrices {
  const T* data;
  int64_t rows, columns, leading, stride;
  bool transposed;

  bool IsValid() const { return leading >= std::max<int64_t>(1, transposed ? columns : rows); }
  int64_t Offset(int64_t i, int64_t j) const {
    return transposed ? j + i * leading : i + j * leading;
  }
  T* In(Machine& machine, int64_t batch) const {
    const size_t bytes = (Offset(rows - 1, columns - 1) + 1) * sizeof(T);
    return reinterpret_cast<T*>(machine.Translate(data + batch * stride, bytes));
  }
};

// `plain` is the library's number for an operand that is not transposed.
template <typename T, typename Operand>
int Multiply(int device, int plain, Handle* handle, int op_a, int op_b, int m, int n, int k,
             T alpha, const Operand* a_data, int lda, int64_t stride_a, const Operand* b_data,
             int ldb, int64_t stride_b, T beta, T* c_data, int ldc, int64_t stride_c, int count) {
  const Matrices<Operand> a{a_data, m, k, lda, stride_a, op_a != plain};
  const Matrices<Operand> b{b_data, k, n, ldb, stride_b, op_b != plain};
  const Matrices<T> c{c_data, m, n, ldc, stride_c, false};
  auto is_op = [&](int op) { return op == plain || op == plain + 1; };
  if (device != handle->device || !is_op(op_a) || !is_op(op_b) || std::min({m, n, k, count}) < 1 ||
      !a.IsValid() || !b.IsValid() || !c.IsValid()) {
    return kRefused;
  }
  const auto locked = Machine::Get();
  ++locked->counters.library_products;
  auto work = [=, &machine = *locked.machine]() -> std::optional<Fault> {
    for (int64_t batch = 0; batch < count; ++batch) {
      const Operand *x = a.In(machine, batch), *y = b.In(machine, batch);
      T* z = c.In(machine, batch);
      if (!x || !y || !z) return Fault{kIllegalAddress, "an overrun in a matrix product"};
      for (int64_t j = 0; j < n; ++j) {
        for (int64_t i = 0; i < m; ++i) {
          T sum = 0, &result = z[c.Offset(i, j)];
          for (int64_t l = 0; alpha != 0 && l < k; ++l)
            sum += x[a.Offset(i, l)] * y[b.Offset(l, j)];
          result = beta == 0 ? alpha * sum : alpha * sum + beta * result;
        }
      }
    }
    return std::nullopt;
  };
  return locked->Enqueue(device, handle->stream, work) ? kRefused : kDone;
}

struct Bfloat16 {
  uint16_t bits;
  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

struct Numbers {
  int plain, sums_f32, sums_i32, any_algorithm, not_supported;
};

// The pairs of types that docc uses. For int8 it has the strictest of the libraries' conditions.
int MultiplyMixed(int device, Numbers numbers, Handle* handle, int op_a, int op_b, int m, int n,
                  int k, const void* alpha, const void* a, int a_type, int lda, int64_t stride_a,
                  const void* b, int b_type, int ldb, int64_t stride_b, const void* beta, void* c,
                  int c_type, int ldc, int64_t stride_c, int count, int sums, int algorithm) {
  auto as = [&]<typename T, typename Operand>(T, Operand) {
    return Multiply(device, numbers.plain, handle, op_a, op_b, m, n, k,
                    *static_cast<const T*>(alpha), static_cast<const Operand*>(a), lda, stride_a,
                    static_cast<const Operand*>(b), ldb, stride_b, *static_cast<const T*>(beta),
                    static_cast<T*>(c), ldc, stride_c, count);
  };
  if (a_type != b_type || algorithm != numbers.any_algorithm) return kRefused;
  if (a_type == 14 && c_type == 0 && sums == numbers.sums_f32) return as(0.f, Bfloat16{});
  if (a_type != 3 || c_type != 10 || sums != numbers.sums_i32) return kRefused;
  const uintptr_t all =
      reinterpret_cast<uintptr_t>(a) | reinterpret_cast<uintptr_t>(b) | lda | ldb | m | k;
  const bool is_supported = all % 4 == 0 && op_a != numbers.plain && op_b == numbers.plain;
  return is_supported ? as(0, int8_t{}) : numbers.not_supported;
}

int Create(Handle** handle, int device) {
  if (device < 0) return kRefused;
  *handle = new Handle{device};
  return kDone;
}

int SetStream(Handle* handle, void* stream) {
  handle->stream = stream;
  return kDone;
}

}  // namespace

#define DOCC_PRODUCT(name, T, device, plain)                                                      \
  DOCC_DRIVER int name(Handle* handle, int op_a, int op_b, int m, int n, int k, const T* alpha,   \
                       const T* a, int lda, int64_t stride_a, const T* b, int ldb,                \
                       int64_t stride_b, const T* beta, T* c, int ldc, int64_t stride_c,          \
                       int count) {                                                               \
    return Multiply(device, plain, handle, op_a, op_b, m, n, k, *alpha, a, lda, stride_a, b, ldb, \
                    stride_b, *beta, c, ldc, stride_c, count);                                    \
  }

DOCC_PRODUCT(cublasSgemmStridedBatched, float, CurrentCudaDevice(), 0)
DOCC_PRODUCT(cublasDgemmStridedBatched, double, CurrentCudaDevice(), 0)
DOCC_PRODUCT(hipblasSgemmStridedBatched, float, CurrentHipDevice(), 111)
DOCC_PRODUCT(hipblasDgemmStridedBatched, double, CurrentHipDevice(), 111)

#define DOCC_MIXED_PRODUCT(name, device, ...)                                                      \
  DOCC_DRIVER int name(Handle* handle, int op_a, int op_b, int m, int n, int k, const void* alpha, \
                       const void* a, int a_type, int lda, int64_t stride_a, const void* b,        \
                       int b_type, int ldb, int64_t stride_b, const void* beta, void* c,           \
                       int c_type, int ldc, int64_t stride_c, int count, int sums,                 \
                       int algorithm) {                                                            \
    return MultiplyMixed(device, {__VA_ARGS__}, handle, op_a, op_b, m, n, k, alpha, a, a_type,     \
                         lda, stride_a, b, b_type, ldb, stride_b, beta, c, c_type, ldc, stride_c,  \
                         count, sums, algorithm);                                                  \
  }

DOCC_MIXED_PRODUCT(cublasGemmStridedBatchedEx, CurrentCudaDevice(), 0, 68, 72, -1, 15)
DOCC_MIXED_PRODUCT(hipblasGemmStridedBatchedEx_v2, CurrentHipDevice(), 111, 2, 9, 160, 7)

DOCC_DRIVER int cublasCreate_v2(Handle** handle) { return Create(handle, CurrentCudaDevice()); }
DOCC_DRIVER int hipblasCreate(Handle** handle) { return Create(handle, CurrentHipDevice()); }
DOCC_DRIVER int cublasSetStream_v2(Handle* handle, void* stream) {
  return SetStream(handle, stream);
}
DOCC_DRIVER int hipblasSetStream(Handle* handle, void* stream) { return SetStream(handle, stream); }

}  // namespace docc::emulator
