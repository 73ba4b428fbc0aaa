#include "compiler/runtime/team.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "compiler/runtime/thread_pool.h"

namespace docc::runtime {
namespace {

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

struct OpenMp {
  void (*parallel)(void (*)(void*), void*, unsigned, unsigned) = nullptr;
  int (*max_threads)() = nullptr;
  int (*thread_number)() = nullptr;

  OpenMp() {
    void* library = CameFromFork() ? nullptr : dlopen("libgomp.so.1", RTLD_NOW);
    if (!library) return;
    max_threads = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_max_threads"));
    thread_number = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_thread_num"));
    if (max_threads && thread_number) {
      parallel = reinterpret_cast<decltype(parallel)>(dlsym(library, "GOMP_parallel"));
    }
  }
};

const OpenMp& SharedOpenMp() {
  static const OpenMp openmp;
  return openmp;
}

thread_local bool in_team = false;
bool forked = false;
std::atomic<Pool*> own_pool = nullptr;

// The parent's pool has no threads in the child, so it is abandoned.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  forked = true;
  own_pool = nullptr;
});

int RequestedThreads() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  if (const int count = text ? std::atoi(text) : 0; count > 0) return std::min(count, 1024);
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

Pool& OwnPool() {
  Pool* pool = own_pool;
  if (pool) return *pool;
  Pool* fresh = new Pool(RequestedThreads());
  if (own_pool.compare_exchange_strong(pool, fresh)) return *fresh;
  delete fresh;
  return *pool;
}

bool UsesOpenMp() { return !forked && SharedOpenMp().parallel; }

struct Job {
  void (*work)(void*, int);
  void* data;
};

void RunMember(void* job, int member) {
  in_team = true;
  static_cast<Job*>(job)->work(static_cast<Job*>(job)->data, member);
  in_team = false;
}

}  // namespace

int TeamSize() {
  if (in_team) return 1;
  return UsesOpenMp() ? SharedOpenMp().max_threads() : OwnPool().size();
}

void RunOnTeam(int size, void (*work)(void*, int), void* data) {
  Job job{work, data};
  if (size == 1) {
    work(data, 0);
  } else if (UsesOpenMp()) {
    SharedOpenMp().parallel([](void* j) { RunMember(j, SharedOpenMp().thread_number()); }, &job,
                            size, 0);
  } else {
    OwnPool().Run(RunMember, &job);
  }
}

}  // namespace docc::runtime
