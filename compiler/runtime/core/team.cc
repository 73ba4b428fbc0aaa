#include "compiler/runtime/core/team.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "compiler/runtime/core/abi.h"
#include "compiler/runtime/core/openmp.h"
#include "compiler/runtime/core/thread_pool.h"
#include "compiler/runtime/os/cpu.h"
#include "compiler/runtime/os/os.h"

namespace docc::runtime {
namespace {

std::string LowerCaseVariable(const char* name) {
  const char* value = std::getenv(name);
  std::string text = value ? value : "";
  for (char& c : text) c = std::tolower(static_cast<unsigned char>(c));
  return text;
}

// What a process works out when it first needs threads.
struct Threads {
  const int asked =
      std::clamp(std::atoi(LowerCaseVariable("OMP_NUM_THREADS").c_str()), 0, kMaxThreads);
  const int usual = asked ? asked : os::UsableCores();
  // The affinity mask is left out, as OpenMP may have bound the calling thread to one core.
  const int most_with_openmp = asked ? asked : os::QuotaCores().value_or(kMaxThreads);
  Pool pool{LowerCaseVariable("OMP_WAIT_POLICY") != "passive"};
};

thread_local bool in_team = false;
std::atomic<Threads*> current = nullptr;
std::atomic<int> limit = 0;  // Zero for the usual one.

// The parent's pool has no threads in the child, so it is abandoned.
[[maybe_unused]] const bool kForkHandler = os::AtFork(nullptr, nullptr, [] { current = nullptr; });

// A process whose main thread has left lives until its last thread ends, so helpers must not stay.
[[maybe_unused]] const bool kEndHandler = os::AtEndOfMainThread([] {
  Pool::Dismiss([] {
    Threads* threads = current;
    return threads ? &threads->pool : nullptr;
  });
});

Threads& Own() {
  Threads* threads = current;
  if (threads) return *threads;
  Threads* fresh = new Threads;
  if (current.compare_exchange_strong(threads, fresh)) return *fresh;
  delete fresh;
  return *threads;
}

// Runs a job as a member of the team.
struct Work {
  const Job& job;
  // The caller's rounding mode and flushing to zero. No result may depend on who computes it.
  const uint64_t float_mode;

  static void Run(void* data, int member) {
    const auto& [job, float_mode] = *static_cast<Work*>(data);
    const uint64_t own_mode = os::FloatMode();
    if (own_mode != float_mode) os::SetFloatMode(float_mode);
    in_team = true;
    job.work(job.data, member);
    in_team = false;
    if (own_mode != float_mode) os::SetFloatMode(own_mode);
  }

  static void WhileWaiting(void* data) {
    const Job& job = static_cast<Work*>(data)->job;
    job.while_waiting(job.data);
  }
};

// A job runs on OpenMP only at OpenMP's own team size: a smaller team would make it end threads.
OpenMp* OpenMpOfSize(int size) {
  OpenMp* openmp = OpenMp::Found();  // The size came from TeamSize, which has searched.
  return openmp && openmp->HasThreads() && openmp->size() == size ? openmp : nullptr;
}

}  // namespace

int TeamLimit() { return limit ? limit.load() : Own().usual; }

void SetTeamLimit(int threads) {
  limit = threads == Own().usual ? 0 : std::clamp(threads, 1, kMaxThreads);
}

int TeamSize() {
  if (in_team) return 1;
  const OpenMp* openmp = OpenMp::Search();
  if (!openmp) return TeamLimit();
  return std::min(openmp->size(), limit ? limit.load() : Own().most_with_openmp);
}

void RunOnTeam(int size, const Job& job) {
  if (size == 1) return job.work(job.data, 0);
  Work work{job, os::FloatMode()};
  const Job marked{Work::Run, &work, job.while_waiting ? Work::WhileWaiting : nullptr};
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
