#include "compiler/runtime/core/call.h"

#include <algorithm>

#include "compiler/runtime/core/team.h"
#include "compiler/runtime/core/timeline.h"
#include "compiler/runtime/os/os.h"

namespace docc::runtime {

Context::Context(Host* host, kernels::Isa isa) : docc_context{}, host(host), isa(isa) {
  stack_limit = UINTPTR_MAX;
}

int Context::Fail(int cause, long detail) {
  site = cause;
  details[0] = detail;
  return DOCC_FAILED;
}

extern "C" {

void* docc_allocate(docc_context* context, long bytes) {
  void* owner = Context::Of(context).blocks.Allocate(bytes);
  if (!owner) Context::Of(context).Fail(kOutOfMemory, bytes);
  return owner;
}

void docc_retain(void* owner) { Retain(owner); }
void docc_release(void* owner) { Release(owner); }
int docc_discard(void* owner, int is_written_next) { return Discard(owner, is_written_next); }
int docc_team_size() { return TeamSize(); }

int docc_remember(docc_context* context, int position, void* element, int bytes) {
  Host* host = Context::Of(context).host;
  return host && host->Remember(position, element, bytes);
}

int docc_poll(docc_context* context) {
  Context& own = Context::Of(context);
  if (own.host && !own.host->Poll()) return own.Fail(kHostFailed);
  return own.IsOvertaken() ? DOCC_FAILED : DOCC_OK;
}

int docc_check_stack(docc_context* context) {
  // What is left must hold the largest frame, with a host call or a matrix product below it.
  constexpr size_t kSpareBytes = 512 << 10;
  static thread_local const std::span<const char> stack = os::Stack();
  context->stack_limit =
      reinterpret_cast<uintptr_t>(stack.data()) + std::min(kSpareBytes, stack.size() / 2);
  const bool has_room =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > context->stack_limit;
  return has_room ? DOCC_OK : Context::Of(context).Fail(kOutOfStack);
}

int docc_host(docc_context* context, const docc_word* inputs, docc_word* outputs) {
  Context& own = Context::Of(context);
  const int site = inputs[0].i;
  return own.host->Serve(site, inputs + 1, outputs, own.blocks) ? DOCC_OK
                                                                : own.Fail(kHostFailed, site);
}

void docc_begin_region(docc_context* context, int region, double bytes) {
  if (Stopwatch* stopwatch = Context::Of(context).stopwatch)
    stopwatch->Begin(region, context->operations, bytes);
}

int docc_end_region(docc_context* context) {
  Stopwatch* stopwatch = Context::Of(context).stopwatch;
  if (!stopwatch) return DOCC_OK;
  const int status = stopwatch->wait ? stopwatch->wait() : DOCC_OK;
  stopwatch->End(context->operations);
  return status;
}

int docc_capture(docc_context* context, int region, int is_end, const docc_word* words) {
  Context& own = Context::Of(context);
  return own.host->Capture(region, is_end, words) ? DOCC_OK : own.Fail(kHostFailed);
}

}  // extern "C"

}  // namespace docc::runtime
