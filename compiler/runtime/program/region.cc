// Runs a region, with the tools and on the device that it was compiled for.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "compiler/runtime/os/cpu.h"
#include "compiler/runtime/program/captures.h"
#include "compiler/runtime/program/offload.h"
#include "compiler/runtime/program/trace.h"

namespace docc::runtime::program {
namespace {

// What is kept of a region between its runs. It is never destroyed, as threads may outlive `main`.
struct State final : Host {
  explicit State(const docc_region& region) {
    if (region.offload) offload.emplace(*region.offload);
    if (region.capturing) captures.emplace(*region.capturing);
  }

  bool Poll() override { return true; }
  bool Serve(int, const docc_word*, docc_word*, BlockList&) override { return false; }
  bool Capture(int region, bool is_end, const docc_word* words) override {
    captures->Save(region, is_end, words);
    return true;
  }

  std::atomic<bool> is_given_up = false;
  std::optional<Offload> offload;
  std::optional<Captures> captures;
};

State& StateOf(docc_region& region) {
  const std::atomic_ref shared(region.state);
  void* found = shared.load();
  if (found) return *static_cast<State*>(found);
  auto fresh = std::make_unique<State>(region);
  return *(shared.compare_exchange_strong(found, fresh.get()) ? fresh.release()
                                                              : static_cast<State*>(found));
}

// A copy of the memory that a run may have to give back as it was.
class Backup {
 public:
  explicit Backup(const docc_range* ranges) : ranges_(ranges) {
    for (const docc_range* each = ranges; each->start; ++each) bytes_ += each->bytes;
    if (bytes_) copy_ = static_cast<char*>(blocks_.Allocate(bytes_));
    Each([](char* memory, char* copy, long bytes) { std::memcpy(copy, memory, bytes); });
  }

  bool IsMissing() const { return bytes_ && !copy_; }
  // False if there is nothing to restore from.
  bool Restore() const {
    Each([](char* memory, char* copy, long bytes) { std::memcpy(memory, copy, bytes); });
    return copy_;
  }

 private:
  void Each(void (*visit)(char* memory, char* copy, long bytes)) const {
    char* copy = copy_;
    for (const docc_range* each = ranges_; copy && each->start; copy += each++->bytes)
      visit(each->start, copy, each->bytes);
  }

  const docc_range* ranges_;
  BlockList blocks_;
  long bytes_ = 0;
  char* copy_ = nullptr;
};

// Some arrays may have been written, so the original loops cannot take over.
[[noreturn]] void Abort(const docc_region& region, const std::string& reason) {
  std::fprintf(stderr, "docc: the tuned loop at %s has failed: %s\n", region.place,
               reason.empty() ? "there is no memory for its temporary arrays" : reason.c_str());
  std::abort();
}

int Run(const docc_region& region, Context& context, const docc_word* arguments, docc_word* results,
        std::function<int()> wait = nullptr) {
  std::optional<Stopwatch> stopwatch;
  if (region.timing) {
    context.stopwatch = &stopwatch.emplace(TimelineOf(*region.timing));
    stopwatch->wait = std::move(wait);
  }
  if (region.capturing) context.blocks.ClearNewMemory();
  return region.entry(&context, arguments, results);
}

bool RunOnGpu(const docc_region& region, State& state, kernels::Isa isa, const docc_word* arguments,
              docc_word* results, const docc_array* arrays) {
  const std::unique_ptr<gpu::Call> call = state.offload->Start(state, isa, arguments, arrays);
  if (!call) return false;
  if (region.capturing) call->residence.ClearNewMemory();
  auto wait = [&] { return call->Guard([&] { call->queue.Wait(); }); };
  if (call->Finish(Run(region, *call, arguments, results, wait), /*waits=*/true))
    Abort(region, call->error);
  return true;
}

}  // namespace

extern "C" int docc_run_region(docc_region* region, const docc_word* arguments, docc_word* results,
                               const docc_range* saved, const docc_array* arrays) {
  const os::CpuLevel& cpu = os::CpuLevels()[region->level];
  State& state = StateOf(*region);
  if (!cpu.is_supported() || state.is_given_up) return 0;
  if (state.offload) return RunOnGpu(*region, state, cpu.isa, arguments, results, arrays);
  const Backup backup(saved);
  if (backup.IsMissing()) return 0;
  Context context(&state, cpu.isa);
  const int status = Run(*region, context, arguments, results);
  if (status != DOCC_FAILED) return status == DOCC_OK;
  if (!backup.Restore()) Abort(*region, "");
  state.is_given_up = true;
  return 0;
}

}  // namespace docc::runtime::program
