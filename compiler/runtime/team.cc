#include "compiler/runtime/team.h"

#include <pthread.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/runtime/cores.h"
#include "compiler/runtime/openmp.h"
#include "compiler/runtime/thread_pool.h"

namespace docc::runtime {
namespace {

constexpr int kMaxThreads = 1024;

const char* Variable(const char* name) {
  const char* text = std::getenv(name);
  return text ? text : "";
}

// What a process works out when it first needs threads.
struct Threads {
  const int asked = std::clamp(std::atoi(Variable("OMP_NUM_THREADS")), 0, kMaxThreads);
  const int usual = asked ? asked : UsableCores();
  // The affinity mask is left out, as OpenMP may have bound the calling thread to one core.
  const int most_with_openmp = asked ? asked : QuotaCores().value_or(kMaxThreads);
  Pool pool{strcasecmp(Variable("OMP_WAIT_POLICY"), "passive") != 0};
};

thread_local bool in_team = false;
std::atomic<Threads*> current = nullptr;
std::atomic<int> limit = 0;  // Zero for the usual one.

// The parent's pool has no threads in the child, so it is abandoned.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { current = nullptr; });

Threads& Own() {
  Threads* threads = current;
  if (threads) return *threads;
  Threads* fresh = new Threads;
  if (current.compare_exchange_strong(threads, fresh)) return *fresh;
  delete fresh;
  return *threads;
}

// OpenMP would end some of its threads for a smaller team, and start them again for the next.
OpenMp* OpenMpOfSize(int size) {
  OpenMp* openmp = OpenMp::Loaded();
  return openmp && openmp->size() == size ? openmp : nullptr;
}

}  // namespace

int TeamLimit() { return limit ? limit.load() : Own().usual; }

void SetTeamLimit(int threads) {
  limit = threads == Own().usual ? 0 : std::clamp(threads, 1, kMaxThreads);
}

int TeamSize() {
  if (in_team) return 1;
  const OpenMp* openmp = OpenMp::Loaded();
  if (!openmp) return TeamLimit();
  return std::min(openmp->size(), limit ? limit.load() : Own().most_with_openmp);
}

void RunOnTeam(int size, const Job& job) {
  if (size == 1) return job.work(job.data, 0);
  Job given = job;
  const Job marked{[](void* data, int member) {
                     in_team = true;
                     static_cast<Job*>(data)->work(static_cast<Job*>(data)->data, member);
                     in_team = false;
                   },
                   &given,
                   [](void* data) {
                     const Job& own = *static_cast<Job*>(data);
                     if (own.while_waiting) own.while_waiting(own.data);
                   }};
  OpenMp* openmp = OpenMpOfSize(size);
  openmp && openmp->IsResponsive() ? openmp->Run(marked) : Own().pool.Run(size, marked);
}

std::vector<long> TeamHelpers(int size) {
  if (size == 1) return {};
  std::vector<long> ids = Own().pool.Helpers(size);
  if (const OpenMp* openmp = OpenMpOfSize(size)) {
    for (const long id : openmp->Helpers()) ids.push_back(id);
  }
  return ids;
}

}  // namespace docc::runtime
