#include "compiler/runtime/device/queue.h"

#include <algorithm>

#include "compiler/runtime/device/geometry.h"
#include "compiler/runtime/device/integer_products.h"
#include "compiler/runtime/device/toolkit.h"

namespace docc::runtime::gpu {
namespace {

// The host looks for a failed check after this many launches, or its loop might never end.
constexpr int kMaxUnchecked = 4096;
constexpr long kMaxBatches = 65535;

docc_context Decode(const std::vector<uint64_t>& state) {
  auto piece = [&](int k) { return static_cast<uint32_t>(state[k]); };
  docc_context failure{.site = static_cast<int>(piece(0)),
                       .file = static_cast<int>(piece(1)),
                       .line = static_cast<int>(piece(2))};
  for (size_t k = 0; k < std::size(failure.details); ++k)
    failure.details[k] = piece(3 + 2 * k) | uint64_t{piece(4 + 2 * k)} << 32;
  return failure;
}

}  // namespace

void Queue::Launch(Module& module, const docc_launch& launch) {
  if (unchecked_ >= kMaxUnchecked) Wait();
  Geometry shape = Choose(launch, module.warp(), stream_.device.multiprocessors);
  if (launch.state_words > std::ssize(state_copy_)) {
    AwaitChecks();
    state_copy_.resize(launch.state_words);
    state_.emplace(stream_, 8 * launch.state_words);
    stream_.Clear(state_->data(), state_->size());
  }
  if (shape.workspace_bytes > (workspace_ ? workspace_->size() : 0))
    workspace_.emplace(stream_, shape.workspace_bytes);
  void* state = state_ ? state_->data() : nullptr;
  void* workspace = workspace_ ? workspace_->data() : nullptr;
  ++serial_;
  std::vector<void*> arguments{&state, &workspace, &serial_, &shape.lanes, &shape.in_shared};
  for (int k = 0; k < launch.argument_count; ++k) arguments.push_back(launch.arguments + k);
  stream_.Launch(module.Kernel(launch.kernel), {shape.blocks, 1}, shape.threads, shape.shared_bytes,
                 arguments.data());
  unchecked_ += launch.checks || unchecked_;
  copy_is_current_ = false;
}

void Queue::Multiply(Module& module, const docc_products& given) {
  if (given.method && given.element_bytes > 2 && given.inner > 0)
    return MultiplyOnIntegers(stream_, module, given);
  Toolkit& toolkit = Toolkit::Of(stream_);
  GemmLibrary* gemms = toolkit.gemms;
  if (given.may_use_library &&
      ((gemms && gemms->Multiply(stream_, given)) || toolkit.blas.Multiply(stream_, given))) {
    return;
  }
  docc_products p = given;
  long clears = p.clears;
  std::vector<void*> arguments{&p.count, &p.rows, &p.columns, &p.inner, &p.alpha, &clears};
  for (docc_matrices* x : {&p.a, &p.b, &p.c})
    arguments.insert(arguments.end(),
                     {&x->address, &x->batch_stride, &x->row_stride, &x->column_stride});
  const long tiles = ((p.rows - 1) / DOCC_TILE + 1) * ((p.columns - 1) / DOCC_TILE + 1);
  const std::array<unsigned, 2> blocks{static_cast<unsigned>(std::min(tiles, kMaxBlocks)),
                                       static_cast<unsigned>(std::min(p.count, kMaxBatches))};
  const unsigned shared_bytes =
      2 * DOCC_TILE_DEPTH * (DOCC_TILE + 1) * std::max(p.element_bytes, 4);
  stream_.Launch(module.Kernel(p.kernel), blocks, DOCC_BLOCK, shared_bytes, arguments.data());
}

void Queue::Upload(void* to, const void* from, size_t bytes) {
  host_.Poll();
  uploading_ = true;
  stream_.Upload(to, from, bytes);
}

void Queue::Download(void* to, const void* from, size_t bytes) {
  AwaitChecks();
  host_.Poll();
  stream_.Download(to, from, bytes);
  Wait();
}

uint64_t Queue::Cell(int number) {
  if (!copy_is_current_) Wait(true);
  return state_copy_.at(DOCC_FIRST_CELL + number);
}

void Queue::AwaitChecks() {
  if (unchecked_) Wait();
}

void Queue::AwaitUploads() {
  if (uploading_) Wait();
}

void Queue::Wait() { Wait(unchecked_ > 0); }

// Polling lets the GIL go. The host remembers an interrupt, and the next poll of a loop finds it.
void Queue::Wait(bool wants_state) {
  host_.Poll();
  if (wants_state) stream_.Download(state_copy_.data(), state_->data(), state_->size());
  unchecked_ = 0;
  uploading_ = false;
  stream_.Synchronize();
  copy_is_current_ |= wants_state;
  if (!wants_state || !state_copy_[DOCC_FAILED_SERIAL] || failure_) return;
  failure_ = Decode(state_copy_);
  throw KernelFailed{};
}

}  // namespace docc::runtime::gpu
