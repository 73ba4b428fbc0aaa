#include "compiler/runtime/device/blas.h"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <optional>
#include <utility>

#include "compiler/runtime/device/tensile.h"

namespace docc::runtime::gpu {
namespace {

struct Numbers {
  int plain;  // For an operand that is not transposed. The next number is for one that is.
  int sums_f32, sums_i32, any_algorithm, not_supported, wrong_architecture;
};
constexpr Numbers kCuda{0, 68, 72, -1, 15, 8}, kHip{111, 2, 9, 160, 7, 8};
constexpr int kF32 = 0, kI8 = 3, kI32 = 10, kBF16 = 14;

struct ColumnMajor {
  bool transposed;
  int leading;
};

std::optional<ColumnMajor> Describe(const docc_matrices& x, long rows, long columns) {
  for (const bool transposed : {false, true}) {
    const long near = transposed ? x.column_stride : x.row_stride;
    const long length = transposed ? columns : rows, lines = transposed ? rows : columns;
    const long far = lines == 1 ? length : transposed ? x.row_stride : x.column_stride;
    if ((near == 1 || length == 1) && far >= length && far <= INT_MAX && x.batch_stride >= 0)
      return ColumnMajor{transposed, static_cast<int>(far)};
  }
  return std::nullopt;
}

void Transpose(docc_products& p) {
  std::swap(p.a, p.b);
  std::swap(p.rows, p.columns);
  for (docc_matrices* x : {&p.a, &p.b, &p.c}) std::swap(x->row_stride, x->column_stride);
}

void Check(const Driver& driver, int status, const char* name) {
  if (!status) return;
  driver.ForgetError();
  throw Error(std::string(name) + " failed with status " + std::to_string(status));
}

}  // namespace

Blas::Session Blas::Open(const std::string& path, const Device& device) const {
  void* library = OpenLibrary(path);
  const bool cuda = vendor_ == Vendor::kCuda;
  Session session;
  EntryPoint<void**> create;
  Bind(create, library, cuda ? "cublasCreate_v2" : "hipblasCreate");
  Bind(session.set_stream, library, cuda ? "cublasSetStream_v2" : "hipblasSetStream");
  Bind(session.f32, library, cuda ? "cublasSgemmStridedBatched" : "hipblasSgemmStridedBatched");
  Bind(session.f64, library, cuda ? "cublasDgemmStridedBatched" : "hipblasDgemmStridedBatched");
  // In ROCm 6, the plain name is that of a function with other numbers for the types.
  const char* versioned = "hipblasGemmStridedBatchedEx_v2";
  Bind(session.mixed, library,
       cuda                        ? "cublasGemmStridedBatchedEx"
       : dlsym(library, versioned) ? versioned
                                   : "hipblasGemmStridedBatchedEx");
  if (!cuda && !HasTensileFile(library, device.architecture))
    throw Error("rocBLAS has no kernels for " + device.architecture);
  Check(device.driver, create.address(&session.handle), create.name);
  return session;
}

// The cause of a failure may pass, as a full device does, so there are more tries, ever more
// rarely.
const Blas::Session* Blas::SessionOf(const Stream& stream) {
  // A handle of hipBLAS has one workspace, which two streams must not use at once.
  auto& [session, products_without] =
      attempts_[{stream.device.ordinal, vendor_ == Vendor::kHip ? stream.handle : nullptr}];
  if (session) return &*session;
  if (!std::has_single_bit<unsigned long>(++products_without)) return nullptr;
  std::string problems;
  for (const std::string& path : paths_) {
    try {
      return &session.emplace(Open(path, stream.device));
    } catch (const Error& error) {
      problems += (problems.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  if (products_without == 1) problem_ = problems, has_problem_ = true;
  return nullptr;
}

std::string Blas::TakeProblem() {
  if (!has_problem_) return {};
  const std::lock_guard lock(mutex_);
  has_problem_ = false;
  return std::exchange(problem_, "");
}

bool Blas::Multiply(const Stream& stream, docc_products p) {
  // With an alpha of zero, BLAS would not look at the operands, and so miss their NaNs.
  if (p.alpha == 0 || p.inner < 1 || std::max({p.rows, p.columns, p.inner, p.count}) > INT_MAX) {
    return false;
  }
  if (const auto c = Describe(p.c, p.rows, p.columns); c && c->transposed) Transpose(p);
  const auto a = Describe(p.a, p.rows, p.inner), b = Describe(p.b, p.inner, p.columns),
             c = Describe(p.c, p.rows, p.columns);
  const std::lock_guard lock(mutex_);
  const Session* session = a && b && c ? SessionOf(stream) : nullptr;
  if (!session) return false;
  const Driver& driver = stream.device.driver;
  void* handle = session->handle;
  Check(driver, session->set_stream.address(handle, stream.handle), session->set_stream.name);
  const Numbers& numbers = vendor_ == Vendor::kCuda ? kCuda : kHip;
  const int plain = numbers.plain;
  auto was_taken = [&](int status, const char* name) {
    const bool is_declined =
        status == numbers.not_supported || status == numbers.wrong_architecture;
    is_declined ? driver.ForgetError() : Check(driver, status, name);
    return !is_declined;
  };
  auto run_mixed = [&]<typename T>(T alpha, int operands, int result, int sums) {
    const T beta = !p.clears;
    const int status = session->mixed.address(
        handle, plain + a->transposed, plain + b->transposed, p.rows, p.columns, p.inner, &alpha,
        p.a.address, operands, a->leading, p.a.batch_stride, p.b.address, operands, b->leading,
        p.b.batch_stride, &beta, p.c.address, result, c->leading, p.c.batch_stride, p.count, sums,
        numbers.any_algorithm);
    return was_taken(status, session->mixed.name);
  };
  if (p.element_bytes == 1)
    return run_mixed(static_cast<int>(p.alpha), kI8, kI32, numbers.sums_i32);
  if (p.element_bytes == 2)
    return run_mixed(static_cast<float>(p.alpha), kBF16, kF32, numbers.sums_f32);
  auto run = [&]<typename T>(const Gemm<T>& gemm) {
    const T alpha = p.alpha, beta = !p.clears;
    const int status = gemm.address(handle, plain + a->transposed, plain + b->transposed, p.rows,
                                    p.columns, p.inner, &alpha, p.a.address, a->leading,
                                    p.a.batch_stride, p.b.address, b->leading, p.b.batch_stride,
                                    &beta, p.c.address, c->leading, p.c.batch_stride, p.count);
    return was_taken(status, gemm.name);
  };
  return p.element_bytes == 4 ? run(session->f32) : run(session->f64);
}

}  // namespace docc::runtime::gpu
