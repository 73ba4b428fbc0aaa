#include "compiler/runtime/library.h"

#include <dlfcn.h>

#include <stdexcept>

namespace docc::runtime {
namespace {

void* Loaded(void* result) {
  if (result) return result;
  const char* reason = dlerror();
  throw std::runtime_error(std::string("cannot load compiled code: ") + (reason ? reason : ""));
}

void* Open(const std::string& path) { return Loaded(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)); }

}  // namespace

Entry LoadEntry(const std::string& path, const std::string& math_library) {
  void* library = Open(path);
  auto* names = static_cast<const char**>(Loaded(dlsym(library, "docc_import_names")));
  auto* addresses = static_cast<void**>(Loaded(dlsym(library, "docc_imports")));
  void* math = *names ? Open(math_library) : nullptr;
  for (int i = 0; names[i]; ++i) addresses[i] = Loaded(dlsym(math, names[i]));
  return reinterpret_cast<Entry>(Loaded(dlsym(library, "docc_entry")));
}

}  // namespace docc::runtime
