#include "compiler/runtime/core/openmp.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <mutex>

namespace docc::runtime {
namespace {

using namespace std::chrono_literals;

// GNU's, LLVM's and Intel's libraries, which all have GNU's entry points.
constexpr const char* kLibraries[] = {"libgomp.so.1", "libomp.so", "libomp.so.5", "libiomp5.so"};
constexpr auto kMaxLoss = 8ms;
constexpr auto kAvoidTime = 500ms;
// Waking a sleeping thread takes this long even on an idle machine.
constexpr auto kUsualWait = 200us;

// Whether this process came from fork and has not called exec, even if that was before we were
// loaded. The flag is in the ninth field of its status.
bool CameFromFork() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  char status[512] = {};
  if (FILE* file = std::fopen("/proc/self/stat", "re")) {
    status[std::fread(status, 1, sizeof status - 1, file)] = '\0';
    std::fclose(file);
  }
  const char* fields = std::strrchr(status, ')');
  unsigned flags = 0;
  return fields && std::sscanf(fields, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
         (flags & kForkedWithoutExec);
}

bool forked = CameFromFork();
// A search holds a lock of the dynamic loader's, which a child of fork would never see released.
std::mutex searching;
[[maybe_unused]] const int kForkHandler =
    pthread_atfork([] { searching.lock(); }, [] { searching.unlock(); },
                   [] { searching.unlock(), forked = true; });

// Grows with each library that the process loads.
uint64_t LibrariesLoaded() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* out) {
        *static_cast<uint64_t*>(out) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

template <typename F>
void Find(void* library, const char* name, F& function) {
  function = reinterpret_cast<F>(dlsym(library, name));
}

}  // namespace

OpenMp::OpenMp(void* library) {
  Find(library, "GOMP_parallel", parallel_);
  Find(library, "omp_get_max_threads", max_threads_);
  Find(library, "omp_get_thread_num", thread_number_);
}

OpenMp* OpenMp::Loaded() {
  static std::atomic<OpenMp*> found = nullptr;
  static uint64_t searched = 0;
  if (found) return found;
  const std::unique_lock lock(searching, std::try_to_lock);
  if (!lock) return nullptr;
  const uint64_t libraries = LibrariesLoaded();
  if (searched == libraries) return nullptr;
  searched = libraries;
  for (const char* name : kLibraries) {
    void* library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    if (library && dlsym(library, "GOMP_parallel")) return found = new OpenMp(library);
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
  // Help has saved about as much time as the caller has worked.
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
        if (const int member = openmp.thread_number_()) ids[member] = syscall(SYS_gettid);
      },
      &team, size(), 0);
  std::erase(team.ids, 0);
  return team.ids;
}

}  // namespace docc::runtime
