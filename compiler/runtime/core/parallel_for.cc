// Shares out the iterations of a loop among threads.

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdint>
#include <mutex>

#include "compiler/runtime/core/call.h"
#include "compiler/runtime/core/team.h"

namespace docc::runtime {

// A loop that is being shared out. Each thread starts on a run of chunks of its own, which finds
// its data in its own cache the next time round, and then helps the others.
struct Region {
  struct alignas(64) Queue {
    int next;  // Used through std::atomic_ref, so that an array of queues costs nothing to create.
    int end;
  };

  Context& caller;
  docc_chunk body;
  void* closure;
  long begin, end, step;
  int chunks;
  int threads;
  Queue* queues;
  bool polls;  // Between chunks.
  // Of several failures the caller gets that of the lowest chunk, as it would without threads.
  std::atomic<int> failed_chunk = INT_MAX;
  std::mutex failure_mutex;
  std::atomic<long> operations = 0;
};

namespace {

// A share is the least work that is worth a thread. A loop of at least this many shares polls for
// interrupts between its chunks.
constexpr double kLongShares = 16;

long Boundary(const Region& region, int chunk) {
  if (chunk == region.chunks) return region.end;
  const uint64_t steps = (static_cast<uint64_t>(region.end) - region.begin) / region.step;
  const uint64_t each = steps / region.chunks, extra = steps % region.chunks;
  return region.begin + (each * chunk + extra * chunk / region.chunks) * region.step;
}

void RecordFailure(Region& region, const Context& context) {
  const int chunk = context.site == kHostFailed ? -1 : context.chunk;
  const std::lock_guard lock(region.failure_mutex);
  if (chunk >= region.failed_chunk) return;
  region.failed_chunk = chunk;
  static_cast<docc_context&>(region.caller) = context;
}

// Only the calling thread hears of an interrupt. The helpers learn of it at their next poll.
void PollForHelpers(void* data) {
  Region& region = *static_cast<Region*>(data);
  if (!region.caller.host || region.caller.host->Poll()) return;
  Context context(nullptr, region.caller.isa);
  context.Fail(kHostFailed);
  RecordFailure(region, context);
}

void RunChunks(void* data, int member) {
  Region& region = *static_cast<Region*>(data);
  Context context(member == 0 ? region.caller.host : nullptr, region.caller.isa);
  context.region = &region;
  for (int k = 0; k < region.threads; ++k) {
    Region::Queue& queue = region.queues[(member + k) % region.threads];
    const std::atomic_ref next(queue.next);
    while (next < queue.end && (context.chunk = next++) < queue.end) {
      if (context.chunk > region.failed_chunk) break;
      const long begin = Boundary(region, context.chunk), end = Boundary(region, context.chunk + 1);
      if ((region.polls && docc_poll(&context)) ||
          region.body(&context, region.closure, begin, end, context.chunk)) {
        RecordFailure(region, context);
      }
    }
  }
  if (context.operations) region.operations += context.operations;
}

}  // namespace

bool Context::IsOvertaken() const { return region && region->failed_chunk < chunk; }

// Returns the number of chunks, or 0 on failure. With DOCC_FIXED_SPLIT it depends on the loop
// alone, so that a reduction gives the same bits on any number of threads.
extern "C" int docc_parallel_for(docc_context* context, docc_chunk body, void* closure, long begin,
                                 long end, long step, double shares, int split) {
  if (shares < 1 || end <= begin) return body(context, closure, begin, end, 0) == DOCC_OK;
  const int threads = TeamSize();
  uint64_t chunks =
      std::bit_floor(static_cast<uint64_t>(std::min<double>(2 * shares, DOCC_MAX_CHUNKS)));
  if (split == DOCC_WIDE_SPLIT || (split == DOCC_ANY_SPLIT && threads == 1)) {
    chunks = std::min<uint64_t>(chunks, threads);
  }
  if (split == DOCC_ANY_SPLIT) chunks = std::min<uint64_t>(chunks, 16 * threads);
  chunks = std::min(chunks, (static_cast<uint64_t>(end) - begin) / step);
  if (chunks <= 1) return body(context, closure, begin, end, 0) == DOCC_OK;

  Region::Queue queues[DOCC_MAX_CHUNKS];
  Region region{Context::Of(context),
                body,
                closure,
                begin,
                end,
                step,
                static_cast<int>(chunks),
                std::min<int>(threads, DOCC_MAX_CHUNKS),
                queues,
                shares >= kLongShares};
  for (int t = 0; t < region.threads; ++t) {
    queues[t].next = region.chunks * t / region.threads;
    queues[t].end = region.chunks * (t + 1) / region.threads;
  }
  RunOnTeam(threads, {RunChunks, &region, PollForHelpers});
  context->operations += region.operations;
  return region.failed_chunk == INT_MAX ? region.chunks : 0;
}

}  // namespace docc::runtime
