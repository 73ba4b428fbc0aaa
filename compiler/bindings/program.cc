// Runs a list of compiled functions in one call, over memory that the caller has laid out.

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstring>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/gpu.h"
#include "compiler/bindings/probes.h"
#include "compiler/runtime/core/library.h"
#include "compiler/runtime/core/lifetimes.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

using Clock = std::chrono::steady_clock;

// Each argument of a step is a base plus an offset. The bases are zero, the scratch memory, and
// then the addresses that a call is given.
class Program {
 public:
  Program(const std::string& cpu_level, std::string math_library)
      : isa_(IsaOf(cpu_level)), math_library_(std::move(math_library)) {}

  void Add(const std::string& library, const std::vector<size_t>& bases, py::object explain,
           py::object probes) {
    steps_.push_back({runtime::LoadEntry(library, math_library_), bases_.size(), std::move(explain),
                      Probes(probes), probes});
    bases_.insert(bases_.end(), bases.begin(), bases.end());
  }

  std::vector<double> Run(std::vector<int64_t> addresses, const py::buffer& offsets,
                          size_t scratch_bytes, bool timed) const {
    runtime::BlockList memory;
    void* scratch = memory.Allocate(scratch_bytes);
    if (!scratch) throw std::bad_alloc();
    // All steps have the same options.
    if (!steps_.empty() && steps_[0].probes.captures()) std::memset(scratch, 0, scratch_bytes);
    const std::vector<docc_word> words = Words(std::move(addresses), scratch, offsets);
    std::vector<double> seconds;
    PythonHost host;
    for (const Step& step : steps_) {
      runtime::Context context(&host, isa_);
      const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
      const Probes::Call probed(step.probes, host, context);
      const int status =
          host.Poll() ? step.entry(&context, words.data() + step.first_word, nullptr) : DOCC_FAILED;
      if (timed) seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
      if (status != DOCC_OK || host.error) Raise(host, status, step, context);
    }
    host.TakeGil();
    return seconds;
  }

  // `spans` has the bytes at each address. Those from `inputs` on are written, and the others read.
  std::vector<double> RunOnGpu(const std::vector<int64_t>& addresses, const py::buffer& offsets,
                               size_t scratch_bytes, bool timed, py::handle placement,
                               const std::vector<long>& spans, size_t inputs) const {
    using namespace runtime::gpu;
    // The tensors take positions that no step has.
    const int first = std::ssize(bases_);
    const auto modules = placement.attr("modules").cast<std::vector<Module*>>();
    const auto resident = placement.attr("resident").cast<std::vector<bool>>();
    PythonHost host;
    Call call(host, isa_, StreamOf(placement), false);
    std::vector<void*> owners{nullptr, call.residence.Allocate(scratch_bytes)};
    std::vector<Argument> tensors;
    for (size_t k = 0; k < addresses.size(); ++k) {
      const Elements bytes{
          reinterpret_cast<char*>(addresses[k]), 1, {{spans.at(k), 1}}, k >= inputs};
      tensors.push_back({first + static_cast<int>(k), bytes, resident.at(k), k >= inputs});
      owners.push_back(reinterpret_cast<void*>(2 * (first + k) + 1));
    }
    call.residence.Declare(std::move(tensors));
    const std::vector<docc_word> words = Words(addresses, owners[1], offsets);
    std::vector<double> seconds;
    int status = DOCC_OK;
    size_t k = 0;
    for (; k < steps_.size() && status == DOCC_OK && !host.error; ++k) {
      const size_t begin = steps_[k].first_word;
      const size_t end = k + 1 < steps_.size() ? steps_[k + 1].first_word : bases_.size();
      for (size_t word = begin; word < end; ++word) {
        if (bases_[word]) call.residence.Alias(word - begin, owners[bases_[word]]);
      }
      call.module = modules.at(k);
      const Clock::time_point start = Clock::now();
      const Probes::Call probed(steps_[k].probes, host, call, &call);
      status = steps_[k].entry(&call, words.data() + begin, nullptr);
      // Each step has its own table of sites, so find a failed check before the next step starts.
      if (!status)
        status = call.Guard([&] { timed ? call.queue.Wait() : call.queue.AwaitChecks(); });
      if (timed) seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    status = call.Finish(status, false);
    host.TakeGil();
    if (!host.error) Report(placement, call);
    if (status != DOCC_OK || host.error) Raise(host, status, steps_[k - 1], call);
    return seconds;
  }

 private:
  struct Step {
    runtime::Entry entry;
    size_t first_word;
    py::object explain;
    Probes probes;
    py::object owner_of_probes;
  };

  std::vector<docc_word> Words(std::vector<int64_t> addresses, void* scratch,
                               const py::buffer& offsets) const {
    const py::buffer_info given = offsets.request();
    if (given.itemsize != sizeof(int64_t) || given.size != std::ssize(bases_))
      throw py::value_error("a program needs one 64-bit offset for each argument");
    addresses.insert(addresses.begin(), {0, reinterpret_cast<int64_t>(scratch)});
    std::vector<docc_word> words(bases_.size());
    for (size_t k = 0; k < words.size(); ++k)
      words[k].i = addresses.at(bases_[k]) + static_cast<const int64_t*>(given.ptr)[k];
    return words;
  }

  [[noreturn]] static void Raise(PythonHost& host, int status, const Step& step,
                                 const docc_context& context) {
    host.TakeGil();
    if (status == DOCC_GUARD_FAILED) throw py::value_error("a size is out of its compiled range");
    host.Raise(step.explain, context);
  }

  kernels::Isa isa_;
  std::string math_library_;
  std::vector<Step> steps_;
  std::vector<size_t> bases_;
};

}  // namespace

void BindProgram(py::module_& module) {
  py::class_<Program>(module, "Program")
      .def(py::init<std::string, std::string>())
      .def("add", &Program::Add)
      .def("run", &Program::Run)
      .def("run_on_gpu", &Program::RunOnGpu);
  module.def("new_bytes", [](size_t bytes) {
    runtime::BlockList blocks;
    void* owner = blocks.Allocate(bytes);
    if (!owner) throw std::bad_alloc();
    const py::capsule keeper(owner, runtime::Unshare);
    runtime::Share(owner);
    return py::array_t<uint8_t>(bytes, static_cast<uint8_t*>(owner), keeper);
  });
  module.def("place", [](const std::vector<std::array<int64_t, 3>>& given) {
    std::vector<runtime::Lifetime> buffers;
    for (const auto& [bytes, first, last] : given) buffers.push_back({bytes, first, last});
    const runtime::Placement placement = runtime::Place(buffers);
    return std::pair(placement.offsets, placement.bytes);
  });
}

}  // namespace docc::bindings
