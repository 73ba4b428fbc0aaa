#include "compiler/runtime/device/tensile.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

namespace docc::runtime::gpu {
namespace {

namespace fs = std::filesystem;

// Releases and distributions differ in the folders below this one.
bool IsBelow(const fs::path& folder, const std::string& architecture) {
  std::error_code error;
  for (fs::recursive_directory_iterator file(
           folder, fs::directory_options::follow_directory_symlink, error);
       !error && file != fs::recursive_directory_iterator(); file.increment(error)) {
    const std::string name = file->path().filename();
    for (const std::string& suffix : {"_lazy_" + architecture, "_" + architecture, std::string()}) {
      if (name.starts_with("TensileLibrary" + suffix + ".")) return true;
    }
  }
  return false;
}

}  // namespace

bool HasTensileFile(void* hipblas, const std::string& architecture) {
  Dl_info rocblas;
  void* symbol = dlsym(hipblas, "rocblas_create_handle");
  if (!symbol || !dladdr(symbol, &rocblas)) return true;
  if (const char* named = std::getenv("ROCBLAS_TENSILE_LIBPATH"))
    return IsBelow(named, architecture);
  const fs::path folder = fs::path(rocblas.dli_fname).parent_path();
  for (const char* place : {"rocblas", "library", "../rocblas/library", "../../Tensile/library"}) {
    if (IsBelow(folder / place, architecture)) return true;
  }
  return false;
}

}  // namespace docc::runtime::gpu
