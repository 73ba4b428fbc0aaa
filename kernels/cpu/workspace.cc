#include "kernels/cpu/workspace.h"

#include <memory>
#include <new>

namespace docc::kernels {

Workspace* ThreadWorkspace() {
  thread_local std::unique_ptr<Workspace> workspace;
  if (workspace == nullptr) workspace.reset(new (std::nothrow) Workspace);
  return workspace.get();
}

}  // namespace docc::kernels
