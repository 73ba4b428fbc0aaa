#include "compiler/runtime/device/blas.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <optional>
#include <utility>

namespace docc::runtime::gpu {
namespace {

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
  const Vendor& vendor = device.driver.vendor();
  Session session{.api = vendor.blas};
  if (vendor.adapt_blas) vendor.adapt_blas(session.api, library, device);
  session.api.Load(library);
  Check(device.driver, session.api.create.address(&session.handle), session.api.create.name);
  return session;
}

// A failure may be temporary, as when the device is full, so it tries again at the 2nd product, the
// 4th, the 8th and so on.
const Blas::Session* Blas::SessionOf(const Stream& stream) {
  const bool per_stream = stream.device.driver.vendor().blas_needs_handle_per_stream;
  auto& [session, products_without] =
      attempts_[{stream.device.ordinal, per_stream ? stream.handle : nullptr}];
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
  const auto& [handle, api] = *session;
  Check(driver, api.set_stream.address(handle, stream.handle), api.set_stream.name);
  const int op_a = a->transposed ? api.transposed : api.plain;
  const int op_b = b->transposed ? api.transposed : api.plain;
  auto was_taken = [&](int status, const char* name) {
    const bool is_declined = status == api.not_supported || status == api.wrong_architecture;
    is_declined ? driver.ForgetError() : Check(driver, status, name);
    return !is_declined;
  };
  auto run_mixed = [&]<typename T>(T alpha, int operands, int result, int sums) {
    const T beta = !p.clears;
    const int status = api.mixed.address(
        handle, op_a, op_b, p.rows, p.columns, p.inner, &alpha, p.a.address, operands, a->leading,
        p.a.batch_stride, p.b.address, operands, b->leading, p.b.batch_stride, &beta, p.c.address,
        result, c->leading, p.c.batch_stride, p.count, sums, api.any_algorithm);
    return was_taken(status, api.mixed.name);
  };
  if (p.element_bytes == 1)
    return run_mixed(static_cast<int>(p.alpha), api.kI8, api.kI32, api.sums_i32);
  if (p.element_bytes == 2)
    return run_mixed(static_cast<float>(p.alpha), api.kBF16, api.kF32, api.sums_f32);
  auto run = [&]<typename T>(const BlasApi::Gemm<T>& gemm) {
    const T alpha = p.alpha, beta = !p.clears;
    const int status =
        gemm.address(handle, op_a, op_b, p.rows, p.columns, p.inner, &alpha, p.a.address,
                     a->leading, p.a.batch_stride, p.b.address, b->leading, p.b.batch_stride, &beta,
                     p.c.address, c->leading, p.c.batch_stride, p.count);
    return was_taken(status, gemm.name);
  };
  return p.element_bytes == 4 ? run(api.f32) : run(api.f64);
}

}  // namespace docc::runtime::gpu
