#include "compiler/runtime/core/products.h"

#include <cmath>

#include "compiler/runtime/core/team.h"
#include "kernels/cpu/integer/product.h"

namespace docc::runtime {
namespace {

using kernels::GemmStatus;

void RunTasks(void*, void (*task)(void*, int), void* data, int tasks) {
  struct Work {
    void (*task)(void*, int);
    void* data;
    int tasks;
    std::atomic<int> next = 0;
  } work{task, data, tasks};
  auto take_tasks = [](void* opaque, int) {
    Work& w = *static_cast<Work*>(opaque);
    for (int i = w.next++; i < w.tasks; i = w.next++) w.task(w.data, i);
  };
  RunOnTeam(TeamSize(), {take_tasks, &work});
}

template <typename T>
kernels::Matrix<T> AsMatrix(const docc_matrix& m) {
  return {static_cast<T*>(m.data), m.row_stride, m.column_stride};
}

struct Product {
  Context& call;
  const docc_product& p;
  const kernels::Threads& threads;

  // An epilogue has no checks, and its context no host, so it cannot fail.
  static void Finish(void* opaque, kernels::Range rows, kernels::Range columns) {
    const Product& self = *static_cast<Product*>(opaque);
    Context context(nullptr, self.call.isa);
    self.p.epilogue(&context, self.p.closure, rows.begin, rows.begin + rows.size, columns.begin,
                    columns.begin + columns.size);
  }

  kernels::Epilogue Epilogue() { return {p.epilogue ? Finish : nullptr, this}; }

  template <typename Operand, typename T>
  GemmStatus Natively() {
    return kernels::Gemm(call.isa, threads, p.rows, p.columns, p.inner, static_cast<T>(p.alpha),
                         AsMatrix<const Operand>(p.a), AsMatrix<const Operand>(p.b), !p.clears,
                         AsMatrix<T>(p.c), Epilogue());
  }

  template <typename T>
  GemmStatus Run() {
    if (p.method == DOCC_NATIVE || p.inner < 1) return Natively<T, T>();
    const kernels::Precision precision{p.method, p.method_count};
    const kernels::IntegerProduct<T> product(
        call.isa, kernels::IntegerKernelsFor(call.isa, precision), threads, precision,
        {p.rows, p.columns, p.inner, static_cast<T>(p.alpha), AsMatrix<const T>(p.a),
         AsMatrix<const T>(p.b), !p.clears, AsMatrix<T>(p.c)});
    BlockList blocks;
    void* workspace = blocks.Allocate(call.details[0] = product.WorkspaceBytes());
    return workspace ? product.Run(workspace, Epilogue()) : GemmStatus::kOutOfMemory;
  }
};

// The kernels apply alpha to their sums. If it is huge or tiny, it may be there to keep the
// products within range, so then it is applied to a copy of the operand that it belongs to.
template <typename T>
GemmStatus RunScaled(Context& call, const docc_product& given, const kernels::Threads& threads) {
  constexpr double kModest = sizeof(T) == 8 ? 0x1p32 : 0x1p12;
  const double size = std::abs(given.alpha);
  if (!given.scaled || (size >= 1 / kModest && size <= kModest))
    return Product{call, given, threads}.Run<T>();
  docc_product p = given;
  const bool is_left = given.scaled == &given.a;
  docc_matrix& operand = is_left ? p.a : p.b;
  const long rows = is_left ? p.rows : p.inner, columns = is_left ? p.inner : p.columns;
  BlockList blocks;
  T* copy = static_cast<T*>(blocks.Allocate(call.details[0] = rows * columns * sizeof(T)));
  if (!copy) return GemmStatus::kOutOfMemory;
  const kernels::Matrix<const T> source = AsMatrix<const T>(operand);
  for (long i = 0; i < rows; ++i) {
    for (long j = 0; j < columns; ++j) {
      copy[i * columns + j] =
          static_cast<T>(p.alpha) * source.data[i * source.row_stride + j * source.col_stride];
    }
  }
  operand = {copy, columns, 1};
  p.alpha = 1;
  return Product{call, p, threads}.Run<T>();
}

}  // namespace

LibraryThreads::LibraryThreads(Context& call, bool threaded)
    : Threads{threaded ? TeamSize() : 1, RunTasks, IsCancelled, this}, call_(call) {}

bool LibraryThreads::IsCancelled(void* opaque) {
  LibraryThreads& self = *static_cast<LibraryThreads*>(opaque);
  if (!self.is_cancelled_ && std::this_thread::get_id() == self.caller_ && docc_poll(&self.call_)) {
    self.is_cancelled_ = true;
  }
  return self.is_cancelled_;
}

int LibraryThreads::Finish(GemmStatus status) {
  if (status == GemmStatus::kOutOfMemory) call_.site = kOutOfMemory;
  return status == GemmStatus::kOk && !is_cancelled_ ? DOCC_OK : DOCC_FAILED;
}

extern "C" int docc_matmul(docc_context* context, const docc_product* p) {
  Context& call = Context::Of(context);
  LibraryThreads threads(call, p->threaded);
  Product product{call, *p, threads};
  call.details[0] = 0;
  return threads.Finish(p->element_bytes == 2   ? product.Natively<kernels::Bfloat16, float>()
                        : p->element_bytes == 4 ? RunScaled<float>(call, *p, threads)
                                                : RunScaled<double>(call, *p, threads));
}

}  // namespace docc::runtime
