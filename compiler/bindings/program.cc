// Runs a list of compiled functions in one call, over memory that the caller has laid out.

#include <pybind11/stl.h>

#include "compiler/bindings/bindings.h"
#include "compiler/bindings/python_host.h"
#include "compiler/runtime/library.h"
#include "compiler/runtime/lifetimes.h"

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

  void Add(const std::string& library, const std::vector<size_t>& bases, py::object explain) {
    steps_.push_back(
        {runtime::LoadEntry(library, math_library_), bases_.size(), std::move(explain)});
    bases_.insert(bases_.end(), bases.begin(), bases.end());
  }

  std::vector<double> Run(std::vector<int64_t> addresses, const py::buffer& offsets,
                          size_t scratch_bytes, bool timed) const {
    const py::buffer_info given = offsets.request();
    if (given.itemsize != sizeof(int64_t) || given.size != std::ssize(bases_))
      throw py::value_error("a program needs one 64-bit offset for each argument");
    runtime::BlockList memory;
    void* scratch = memory.Allocate(scratch_bytes);
    if (!scratch) throw std::bad_alloc();
    addresses.insert(addresses.begin(), {0, reinterpret_cast<int64_t>(scratch)});
    std::vector<docc_word> words(bases_.size());
    for (size_t k = 0; k < words.size(); ++k)
      words[k].i = addresses.at(bases_[k]) + static_cast<const int64_t*>(given.ptr)[k];

    std::vector<double> seconds;
    seconds.reserve(timed ? steps_.size() : 0);
    PythonHost host;
    for (const Step& step : steps_) {
      runtime::Context context(&host, isa_);
      const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
      const int status =
          host.Poll() ? step.entry(&context, words.data() + step.first_word, nullptr) : DOCC_FAILED;
      if (timed) seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
      if (status == DOCC_OK && !host.error) continue;
      host.TakeGil();
      if (status == DOCC_GUARD_FAILED) throw py::value_error("a size is out of its compiled range");
      host.Raise(step.explain, context);
    }
    host.TakeGil();
    return seconds;
  }

 private:
  struct Step {
    runtime::Entry entry;
    size_t first_word;
    py::object explain;
  };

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
      .def("run", &Program::Run);
  module.def("place", [](const std::vector<std::array<int64_t, 3>>& given) {
    std::vector<runtime::Lifetime> buffers;
    for (const auto& [bytes, first, last] : given) buffers.push_back({bytes, first, last});
    const runtime::Placement placement = runtime::Place(buffers);
    return std::pair(placement.offsets, placement.bytes);
  });
}

}  // namespace docc::bindings
