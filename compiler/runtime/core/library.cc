#include "compiler/runtime/core/library.h"

#include <map>
#include <stdexcept>

#include "compiler/runtime/core/call.h"
#include "compiler/runtime/os/os.h"

namespace docc::runtime {
namespace {

void* Loaded(void* result) {
  if (result) return result;
  throw std::runtime_error(std::string("cannot load compiled code: ") + os::LibraryError());
}

void* Open(const std::string& path) { return Loaded(os::OpenLibrary(path.c_str())); }

// What generated code may import from the runtime, by name.
std::map<std::string, void*>& Provided() {
#define DOCC_NAMED(function)                     \
  {                                              \
    #function, reinterpret_cast<void*>(function) \
  }
  static auto& provided = *new std::map<std::string, void*>{
      DOCC_NAMED(docc_allocate),     DOCC_NAMED(docc_retain),     DOCC_NAMED(docc_release),
      DOCC_NAMED(docc_discard),      DOCC_NAMED(docc_poll),       DOCC_NAMED(docc_check_stack),
      DOCC_NAMED(docc_parallel_for), DOCC_NAMED(docc_team_size),  DOCC_NAMED(docc_matmul),
      DOCC_NAMED(docc_begin_region), DOCC_NAMED(docc_end_region), DOCC_NAMED(docc_capture),
      DOCC_NAMED(docc_remember),     DOCC_NAMED(docc_host)};
#undef DOCC_NAMED
  return provided;
}

}  // namespace

void ProvideExternal(const std::string& name, docc_external* function) {
  Provided()["docc_" + name] = reinterpret_cast<void*>(function);
}

Entry LoadEntry(const std::string& path, const std::string& math_library) {
  void* library = Open(path);
  auto* names = static_cast<const char**>(Loaded(os::FindSymbol(library, "docc_import_names")));
  auto* addresses = static_cast<void**>(Loaded(os::FindSymbol(library, "docc_imports")));
  void* math = nullptr;
  for (int i = 0; names[i]; ++i) {
    if (const auto own = Provided().find(names[i]); own != Provided().end()) {
      addresses[i] = own->second;
    } else {
      if (!math) math = Open(math_library);
      addresses[i] = Loaded(os::FindSymbol(math, names[i]));
    }
  }
  return reinterpret_cast<Entry>(Loaded(os::FindSymbol(library, "docc_entry")));
}

}  // namespace docc::runtime
