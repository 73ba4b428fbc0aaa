// The HIP runtime and hipBLAS.

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "compiler/runtime/device/driver/driver.h"
#include "compiler/runtime/os/os.h"

namespace docc::runtime::gpu {
namespace {

namespace fs = std::filesystem;

class HipCalls : public VendorCalls {
 public:
  explicit HipCalls(void* library) {
    LoadAll(library, set_device_, take_error_, properties_);
    Bind(error_text_, library, "hipGetErrorString");
  }

  void Describe(Device& device) const override {
    constexpr int kMultiprocessors = 63, kPropertiesBytes = 1472, kArchitectureOffset = 1160;
    const Driver& driver = device.driver;
    alignas(8) char properties[kPropertiesBytes];
    driver.Call(driver.api().attribute, &device.multiprocessors, kMultiprocessors, device.ordinal);
    driver.Call(properties_, properties, device.ordinal);
    // The features, as in gfx90a:xnack-, are dropped: code that names none runs with any.
    const char* name = properties + kArchitectureOffset;
    device.architecture.assign(name, std::strcspn(name, ":"));
  }

  int Enter(const Device& device) const override {
    int earlier;
    device.driver.Call(device.driver.api().current_device, &earlier);
    device.driver.Call(set_device_, device.ordinal);
    return earlier;
  }

  void Leave(int earlier) const override { set_device_.address(earlier); }
  const char* ErrorText(int status) const override { return error_text_(status); }
  void ForgetError() const override { take_error_.address(); }

 private:
  EntryPoint<int> set_device_{"hipSetDevice"};
  EntryPoint<> take_error_{"hipGetLastError"};
  EntryPoint<void*, int> properties_{"hipGetDevicePropertiesR0600"};
  const char* (*error_text_)(int);
};

// The search is recursive, because releases and distributions use different subfolders.
bool HasTensileFile(const fs::path& folder, const std::string& architecture) {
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

// hipBLAS usually calls rocBLAS, which loads its kernels from Tensile files. If it has none for the
// GPU, its first product ends the process.
bool HasKernels(void* hipblas, const std::string& architecture) {
  void* symbol = os::FindSymbol(hipblas, "rocblas_create_handle");
  const char* rocblas = symbol ? os::LibraryOf(symbol) : nullptr;
  if (!rocblas) return true;
  if (const char* named = std::getenv("ROCBLAS_TENSILE_LIBPATH"))
    return HasTensileFile(named, architecture);
  for (const char* place : {"rocblas", "library", "../rocblas/library", "../../Tensile/library"}) {
    if (HasTensileFile(fs::path(rocblas).parent_path() / place, architecture)) return true;
  }
  return false;
}

void AdaptBlas(BlasApi& blas, void* library, const Device& device) {
  // In ROCm 6, the name without _v2 is that of a function with other numbers for the types.
  constexpr const char* kVersioned = "hipblasGemmStridedBatchedEx_v2";
  if (os::FindSymbol(library, kVersioned)) blas.mixed.name = kVersioned;
  if (!HasKernels(library, device.architecture))
    throw Error("rocBLAS has no kernels for " + device.architecture);
}

constexpr const char* kDriverNames[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"};

}  // namespace

extern constexpr Vendor kHip{
    .target = "rocm",
    .debug_variable = "DOCC_ROCM_DEBUG",
    .memory_backend = DOCC_MEMORY_ROCM,
    .driver_names = kDriverNames,
    .load_calls = LoadCalls<HipCalls>,
    .api = {.init{"hipInit"},
            .device_count{"hipGetDeviceCount"},
            .current_device{"hipGetDevice"},
            .attribute{"hipDeviceGetAttribute"},
            .pointer_attribute{"hipPointerGetAttribute"},
            .load_module{"hipModuleLoad"},
            .find_kernel{"hipModuleGetFunction"},
            .launch{"hipModuleLaunchKernel"},
            .allocate{"hipMallocAsync"},
            .free{"hipFreeAsync"},
            .upload{"hipMemcpyHtoDAsync"},
            .download{"hipMemcpyDtoHAsync"},
            .fill{"hipMemsetD8Async"},
            .synchronize{"hipStreamSynchronize"},
            .is_capturing{"hipStreamIsCapturing"}},
    .pool = {.memory_info{"hipMemGetInfo"},
             .allocate{"hipMalloc"},
             .free{"hipFree"},
             .copy{"hipMemcpyDtoDAsync"},
             .wait_for_all{"hipDeviceSynchronize"},
             .create_event{"hipEventCreateWithFlags"},
             .record_event{"hipEventRecord"},
             .query_event{"hipEventQuery"},
             .await_event{"hipEventSynchronize"},
             .destroy_event{"hipEventDestroy"}},
    .paging = {.granularity{"hipMemGetAllocationGranularity"},
               .reserve{"hipMemAddressReserve"},
               .unreserve{"hipMemAddressFree"},
               .create_page{"hipMemCreate"},
               .destroy_page{"hipMemRelease"},
               .map{"hipMemMap"},
               .unmap{"hipMemUnmap"},
               .set_access{"hipMemSetAccess"}},
    // ROCm 6.1 maps each page at the start of its reservation and refuses copies across pages, and
    // 7.2 frees no page while its addresses stay reserved.
    .paging_is_reliable = false,
    .blas = {.create{"hipblasCreate"},
             .set_stream{"hipblasSetStream"},
             .f32{"hipblasSgemmStridedBatched"},
             .f64{"hipblasDgemmStridedBatched"},
             .mixed{"hipblasGemmStridedBatchedEx"},
             .plain = 111,
             .transposed = 112,
             .sums_f32 = 2,
             .sums_i32 = 9,
             .any_algorithm = 160,
             .not_supported = 7,
             .wrong_architecture = 8},
    // A handle has one workspace, which two streams must not use at once.
    .blas_needs_handle_per_stream = true,
    .adapt_blas = AdaptBlas};

}  // namespace docc::runtime::gpu
