// What Python needs to know of the machine, and the limit on the runtime's threads.

#include <pybind11/stl.h>

#include "compiler/bindings/bindings.h"
#include "compiler/runtime/core/team.h"
#include "compiler/runtime/os/cpu.h"
#include "compiler/runtime/os/os.h"
#include "compiler/target/target.h"

namespace py = pybind11;

namespace docc::bindings {

void BindMachine(py::module_& module) {
  module.def("cpu_levels", [] {
    py::list rows;
    for (const os::CpuLevel& level : os::CpuLevels()) {
      const Cpu cpu = Target::For("none", "server", level.name).cpu;
      rows.append(py::make_tuple(cpu.level, cpu.description, cpu.c_flags, cpu.vector_bytes,
                                 level.is_supported(), kernels::MultipliesBfloat16(level.isa)));
    }
    return rows;
  });
  module.def("team_limit", runtime::TeamLimit);
  module.def("set_team_limit", runtime::SetTeamLimit);
  module.def("cpu_name", os::CpuName);
  module.def("usable_cores", os::UsableCores);
}

}  // namespace docc::bindings
