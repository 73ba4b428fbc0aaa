#include "compiler/runtime/core/openmp.h"

#include <algorithm>
#include <mutex>

#include "compiler/runtime/os/os.h"

namespace docc::runtime {
namespace {

using namespace std::chrono_literals;

// GNU's, LLVM's and Intel's libraries, which all have GNU's entry points.
constexpr const char* kLibraries[] = {"libgomp.so.1", "libomp.so", "libomp.so.5", "libiomp5.so"};
constexpr auto kMaxLoss = 8ms;
constexpr auto kAvoidTime = 500ms;
// Waking a sleeping thread takes this long even on an idle machine.
constexpr auto kUsualWait = 200us;

bool forked = os::CameFromFork();
// A search holds a lock of the dynamic loader's, which a child of fork would never see released.
std::mutex searching;
[[maybe_unused]] const bool kForkHandler =
    os::AtFork([] { searching.lock(); }, [] { searching.unlock(); },
               [] { searching.unlock(), forked = true; });

template <typename F>
void Find(void* library, const char* name, F& function) {
  function = reinterpret_cast<F>(os::FindSymbol(library, name));
}

}  // namespace

OpenMp::OpenMp(void* library) {
  Find(library, "GOMP_parallel", parallel_);
  Find(library, "omp_get_max_threads", max_threads_);
  Find(library, "omp_get_thread_num", thread_number_);
}

OpenMp* OpenMp::Search() {
  static uint64_t searched = 0;
  if (found_) return found_;
  const std::unique_lock lock(searching, std::try_to_lock);
  if (!lock) return nullptr;
  const uint64_t libraries = os::LibrariesLoaded();
  if (searched == libraries) return nullptr;
  searched = libraries;
  for (const char* name : kLibraries) {
    void* library = os::FindLoadedLibrary(name);
    if (library && os::FindSymbol(library, "GOMP_parallel")) return found_ = new OpenMp(library);
  }
  return nullptr;
}

bool OpenMp::HasThreads() const { return !forked; }

void OpenMp::Run(const Job& job) {
  struct Team {
    OpenMp& openmp;
    const Job& job;
    Gate gate;
    Clock::time_point start = Clock::now(), out_of_work;
  } team{*this, job};
  team.gate.Open();
  parallel_(
      [](void* data) {
        auto& [openmp, job, gate, start, out_of_work] = *static_cast<Team*>(data);
        if (const int member = openmp.thread_number_())
          return gate.Pass([&] { job.work(job.data, member); });
        job.work(job.data, 0);
        out_of_work = Clock::now();
        // Only this thread hears of an interrupt, so it must not wait for long at OpenMP's barrier.
        gate.Close(job);
      },
      &team, size(), 0);
  // The helpers saved about as much time as the caller worked. A longer wait for them is a loss.
  const auto now = Clock::now();
  const auto waited = now - team.out_of_work, worked = team.out_of_work - team.start;
  loss_ = std::max<Clock::duration>(0ns, loss_.load() + waited - worked - kUsualWait);
  if (loss_.load() < kMaxLoss) return;
  loss_ = 0ns;
  avoid_until_ = now + kAvoidTime;
}

std::vector<long> OpenMp::Helpers() const {
  struct Team {
    const OpenMp& openmp;
    std::vector<long> ids;
  } team{*this, std::vector<long>(size())};
  parallel_(
      [](void* data) {
        auto& [openmp, ids] = *static_cast<Team*>(data);
        if (const int member = openmp.thread_number_()) ids[member] = os::ThreadId();
      },
      &team, size(), 0);
  std::erase(team.ids, 0);
  return team.ids;
}

}  // namespace docc::runtime
