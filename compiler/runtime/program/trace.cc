#include "compiler/runtime/program/trace.h"

#include <algorithm>
#include <cstdlib>
#include <list>

#include "compiler/runtime/core/team.h"
#include "compiler/runtime/program/json.h"

namespace docc::runtime::program {
namespace {

using std::string;

struct Timed {
  explicit Timed(const docc_timing& timing) : timing(timing), timeline(timing.is_threaded) {}

  const docc_timing& timing;
  Timeline timeline;
};

std::mutex mutex;

std::list<Timed>& All() {
  static auto& all = *new std::list<Timed>;
  return all;
}

string Scaled(int64_t nanoseconds, const char* exponent) {
  return std::to_string(nanoseconds) + exponent;
}

string Counters(const Sample& sample) {
  string members;
  for (size_t k = 0; k < sample.counts.size(); ++k) {
    if (sample.counts[k] >= 0) members += Member(kCounterNames[k], sample.counts[k]);
  }
  return members;
}

string Amounts(const Sample& sample) {
  return Member("operations", sample.operations) + Member("bytes", sample.bytes + 0.5);
}

string Path() {
  const char* named = std::getenv("DOCC_TRACE");
  string path = named && *named ? named : "docc-trace-%p.json";
  for (size_t at; (at = path.find("%p")) != string::npos;)
    path.replace(at, 2, std::to_string(os::ProcessId()));
  return path;
}

void Save() {
  const std::lock_guard lock(mutex);
  std::vector<string> regions;
  std::multimap<int64_t, string> events;
  long library = 0;
  for (const auto& [timing, timeline] : All()) {
    std::map<int, long> numbers;
    const std::vector<Sample> runs = timeline.runs();
    for (const auto& [region, total] : timeline.totals()) {
      numbers[region] = regions.size();
      regions.push_back(timing.regions[region + 1].region + Member("library", library) +
                        Member("runs", total.runs) +
                        Member("seconds", Scaled(total.duration, "e-9")) + Amounts(total) +
                        Member("counters", "{" + Counters(total).erase(0, 2) + "}") + "}");
    }
    for (const Sample& run : runs) {
      const docc_timed& texts = timing.regions[run.region + 1];
      const string details = texts.details + Member("region", numbers[run.region]) +
                             (run.region == kWholeCall ? "" : Amounts(run) + Counters(run));
      events.emplace(run.start, texts.event + Member("ts", Scaled(run.start, "e-3")) +
                                    Member("dur", Scaled(run.duration, "e-3")) +
                                    Member("pid", os::ProcessId()) + Member("tid", run.thread) +
                                    Member("args", "{" + details.substr(2) + "}") + "}");
    }
    ++library;
  }
  if (regions.empty()) return;
  string cpu = os::CpuName();
  std::erase_if(cpu, [](char c) { return c < ' ' || c == '"' || c == '\\'; });
  const docc_timing& first = All().front().timing;
  const string machine = "{\"cpu\": \"" + cpu + "\"" + Member("level", first.level) +
                         Member("threads", TeamSize()) + "}";
  const string path = Path();
  if (WriteFile(path,
                first.file + Member("process", os::ProcessId()) + Member("machine", machine) +
                    Member("regions", Array(regions, std::identity())) +
                    Member("traceEvents", Array(events, [](auto& each) { return each.second; })) +
                    "}\n")) {
    std::fprintf(stderr, "docc: wrote %s. For a table, run: docc report %s\n", path.c_str(),
                 path.c_str());
  }
}

void ForgetParent() {
  for (Timed& each : All()) each.timeline.Clear();
  mutex.unlock();
}

}  // namespace

Timeline& TimelineOf(const docc_timing& timing) {
  const std::lock_guard lock(mutex);
  if (All().empty()) {
    std::atexit(Save);
    os::AtFork([] { mutex.lock(); }, [] { mutex.unlock(); }, ForgetParent);
  }
  const auto found =
      std::ranges::find(All(), &timing, [](const Timed& each) { return &each.timing; });
  return (found != All().end() ? *found : All().emplace_back(timing)).timeline;
}

}  // namespace docc::runtime::program
