#include "compiler/runtime/device/emulator/grid.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <numeric>
#include <random>
#include <set>

#include "compiler/runtime/device/emulator/fiber.h"

namespace docc::emulator {
namespace {

constexpr uintptr_t kSectorBytes = 32;

uint64_t Size(const docc_dim3& d) { return uint64_t{d.x} * d.y * d.z; }

docc_dim3 Unravel(uint64_t flat, const docc_dim3& d) {
  return {static_cast<unsigned>(flat % d.x), static_cast<unsigned>(flat / d.x % d.y),
          static_cast<unsigned>(flat / d.x / d.y)};
}

class Grid {
 public:
  Grid(const Launch& launch, Memory& memory, Counters& counters)
      : launch_(launch),
        memory_(memory),
        counters_(counters),
        width_(launch.kernel->code->warp),
        threads_(Size(launch.block)),
        warps_((threads_.size() + width_ - 1) / width_),
        shared_(launch.shared_bytes / sizeof(Aligned) + 1),
        random_(launch.seed.value_or(0)) {
    now_ = {.block_size = launch.block,
            .grid_size = launch.grid,
            .shared = shared_[0].bytes,
            .touch = [](auto... a) { return running_->Touch(a...); },
            .barrier = [](int block, int line) { running_->Wait(block, line); },
            .shuffle = [](auto... a) { return running_->Shuffle(a...); }};
    for (size_t t = 0; t < threads_.size(); ++t) threads_[t].place = Unravel(t, launch.block);
  }

  std::optional<Fault> Run() {
    running_ = this;
    *launch_.kernel->now = &now_;
    moment_.first_block_of_launch = blocks_so_far_ + 1;
    const uint64_t count = Size(launch_.grid);
    uint64_t step = launch_.seed ? random_() % count + 1 : 1;
    while (std::gcd(step, count) != 1) ++step;
    uint64_t block = launch_.seed ? random_() % count : 0;
    for (uint64_t k = 0; k < count && !fault_; ++k, block = (block + step) % count) RunBlock(block);
    for (Thread& thread : threads_) Retire(thread);
    running_ = nullptr;
    return fault_;
  }

 private:
  struct alignas(16) Aligned {
    unsigned char bytes[16];
  };
  struct Thread {
    docc_dim3 place;
    std::unique_ptr<Fiber> fiber;
    bool done;
    unsigned long offered, exchanged;
    std::map<int, uintptr_t> visits;  // Of each access in the text.
  };
  struct Barrier {
    size_t waiting;
    int line;
    uint32_t passed;  // The time.
  };

  static void Main() {
    Grid& grid = *running_;
    grid.launch_.kernel->code->run(grid.launch_.arguments.data());
    grid.Current().done = true;
    grid.Current().fiber->Yield();
  }

  static std::vector<std::unique_ptr<Fiber>>& Idle() {
    static auto& fibers = *new std::vector<std::unique_ptr<Fiber>>;
    return fibers;
  }

  static void Retire(Thread& thread) {
    if (thread.fiber) Idle().push_back(std::move(thread.fiber));
  }

  Thread& Current() { return threads_[moment_.thread]; }

  void RunBlock(uint64_t block) {
    now_.block = Unravel(block, launch_.grid);
    moment_.block = ++blocks_so_far_;
    moment_.time = 0;
    whole_ = {};
    std::ranges::fill(warps_, Barrier{});
    std::fill_n(now_.shared, launch_.shared_bytes, 0xff);
    shared_history_.Clear();
    for (size_t t = 0; t < threads_.size(); ++t) {
      threads_[t].done = false;
      threads_[t].visits.clear();
      ready_.push_back(t);
    }
    while (!ready_.empty() && !fault_) {
      if (launch_.seed) std::swap(ready_.front(), ready_[random_() % ready_.size()]);
      const int next = ready_.front();
      ready_.pop_front();
      Resume(next);
    }
    counters_.transactions += std::ssize(sectors_);
    sectors_.clear();
    if (fault_ || std::ranges::all_of(threads_, &Thread::done)) return;
    const auto warp = std::ranges::find_if(warps_, &Barrier::waiting);
    Record(kLaunchFailed, "a divergent barrier: not all threads reach line %d",
           (warp == warps_.end() ? whole_ : *warp).line);
  }

  void Resume(int number) {
    Thread& thread = threads_[number];
    if (!thread.fiber) {
      if (Idle().empty()) Idle().push_back(std::make_unique<Fiber>());
      thread.fiber = std::move(Idle().back());
      Idle().pop_back();
      thread.fiber->Prepare(Main);
    }
    now_.thread = thread.place;
    now_.lane = number & (width_ - 1);
    moment_.thread = number;
    moment_.warp = number / width_;
    moment_.block_barrier = whole_.passed;
    moment_.warp_barrier = warps_[moment_.warp].passed;
    thread.fiber->Resume();
    if (thread.done) Retire(thread);
  }

  template <typename... Values>
  void Record(Status status, const char* format, Values... values) {
    char what[200], text[400];
    std::snprintf(what, sizeof what, format, values...);
    std::snprintf(text, sizeof text, "%s, in thread %d of block (%u, %u, %u) of the kernel %s",
                  what, moment_.thread, now_.block.x, now_.block.y, now_.block.z,
                  launch_.kernel->name.c_str());
    fault_ = Fault{status, text};
  }

  template <typename... Values>
  [[noreturn]] void Abandon(Status status, const char* format, Values... values) {
    Record(status, format, values...);
    Current().fiber->Yield();
    __builtin_unreachable();
  }

  // A shuffle is a barrier that orders no memory.
  void Wait(bool whole_block, int line, bool orders_memory = true) {
    Barrier& barrier = whole_block ? whole_ : warps_[moment_.warp];
    if (barrier.waiting++ && barrier.line != line)
      Abandon(kLaunchFailed, "a divergent barrier: threads wait at lines %d and %d", barrier.line,
              line);
    barrier.line = line;
    const size_t first = whole_block ? 0 : moment_.warp * width_;
    const size_t last = whole_block ? threads_.size() : std::min(first + width_, threads_.size());
    if (barrier.waiting == last - first) {
      barrier.waiting = 0;
      if (orders_memory) barrier.passed = ++moment_.time;
      for (size_t t = first; t < last; ++t) {
        threads_[t].exchanged = threads_[t].offered;
        ready_.push_back(t);
      }
    }
    Current().fiber->Yield();
  }

  unsigned long Shuffle(unsigned long value, int lane, int line) {
    Current().offered = value;
    Wait(false, line, false);
    if (lane < 0 || lane >= width_) return value;
    const size_t source = moment_.warp * width_ + lane;
    return source < threads_.size() ? threads_[source].exchanged : ~0ul;
  }

  void* Touch(const volatile void* pointer, long bytes, int kind, int access_id) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const char* const verb = kind == DOCC_GET || kind == DOCC_FRESH ? "read" : "write";
    if (address & (bytes - 1))
      Abandon(kIllegalAddress, "a misaligned %s of %ld bytes", verb, bytes);
    const bool watched = launch_.seed && kind != DOCC_FRESH;
    const size_t offset = address - reinterpret_cast<uintptr_t>(now_.shared);
    if (offset < launch_.shared_bytes && offset + bytes <= launch_.shared_bytes) {
      if (watched && shared_history_.Races(launch_.shared_bytes, offset, bytes, kind, moment_))
        Abandon(kLaunchFailed, "a missing barrier: a %s of shared memory races", verb);
      return now_.shared + offset;
    }
    Allocation* found = memory_.Find(address, bytes);
    if (!found) {
      Abandon(kIllegalAddress,
              memory_.IsDeviceAddress(address) ? "an overrun: a %s outside any allocation"
                                               : "a %s of host memory, or past the shared memory",
              verb);
    }
    if (found->device != launch_.kernel->device)
      Abandon(kIllegalAddress, "a %s of the memory of device %d", verb, found->device);
    if (watched && found->history.Races(found->size, address - found->begin, bytes, kind, moment_))
      Abandon(kLaunchFailed, "a missing barrier: a %s of device memory races", verb);
    if (launch_.counts_transactions && kind != DOCC_FRESH) {
      counters_.bytes_accessed += bytes;
      ++counters_.accesses;
      sectors_.insert({moment_.warp, static_cast<uintptr_t>(access_id),
                       Current().visits[access_id]++, address / kSectorBytes});
    }
    return found->At(address);
  }

  static inline Grid* running_ = nullptr;
  static inline uint32_t blocks_so_far_ = 0;

  const Launch& launch_;
  Memory& memory_;
  Counters& counters_;
  const int width_;
  docc_emulation now_;
  Moment moment_ = {};
  std::vector<Thread> threads_;
  std::vector<Barrier> warps_;
  Barrier whole_;
  std::deque<int> ready_;
  std::vector<Aligned> shared_;
  History shared_history_;
  std::set<std::array<uintptr_t, 4>> sectors_;
  std::minstd_rand random_;
  std::optional<Fault> fault_;
};

}  // namespace

std::optional<Fault> Run(const Launch& launch, Memory& memory, Counters& counters) {
  return Grid(launch, memory, counters).Run();
}

}  // namespace docc::emulator
