// The limit on the runtime's threads.

#include "compiler/bindings/bindings.h"
#include "compiler/runtime/core/team.h"
#include "compiler/runtime/os/os.h"

namespace docc::bindings {

void BindThreads(pybind11::module_& module) {
  module.def("team_limit", runtime::TeamLimit);
  module.def("set_team_limit", runtime::SetTeamLimit);
  module.def("usable_cores", os::UsableCores);
}

}  // namespace docc::bindings
