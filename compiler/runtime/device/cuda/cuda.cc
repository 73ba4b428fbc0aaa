// The CUDA driver and cuBLAS.

#include "compiler/runtime/device/cuda/context_api.h"
#include "compiler/runtime/device/driver/driver.h"

namespace docc::runtime::gpu {
namespace {

// Works in each device's primary context, which CuPy and PyTorch use too.
class CudaCalls : public VendorCalls, ContextApi {
 public:
  explicit CudaCalls(void* library) {
    LoadAll(library, get_device, retain_primary, push, pop, error_text);
  }

  void Describe(Device& device) const override {
    const Driver& driver = device.driver;
    int handle, major, minor;
    driver.Call(get_device, &handle, device.ordinal);
    driver.Call(retain_primary, &device.context, handle);
    driver.Call(driver.api().attribute, &device.multiprocessors, kMultiprocessors, handle);
    driver.Call(driver.api().attribute, &major, kMajor, handle);
    driver.Call(driver.api().attribute, &minor, kMinor, handle);
    device.architecture = "sm_" + std::to_string(10 * major + minor);
  }

  int Enter(const Device& device) const override {
    device.driver.Call(push, device.context);
    return 0;
  }

  void Leave(int) const override {
    void* popped;
    pop.address(&popped);
  }

  const char* ErrorText(int status) const override {
    const char* text = nullptr;
    return error_text.address(status, &text) ? nullptr : text;
  }
};

constexpr const char* kDriverNames[] = {"libcuda.so.1"};

}  // namespace

extern constexpr Vendor kCuda{.target = "cuda",
                              .debug_variable = "DOCC_CUDA_DEBUG",
                              .memory_backend = DOCC_MEMORY_CUDA,
                              .driver_names = kDriverNames,
                              .load_calls = LoadCalls<CudaCalls>,
                              .api = {.init{"cuInit"},
                                      .device_count{"cuDeviceGetCount"},
                                      .current_device{"cuCtxGetDevice"},
                                      .attribute{"cuDeviceGetAttribute"},
                                      .pointer_attribute{"cuPointerGetAttribute"},
                                      .load_module{"cuModuleLoad"},
                                      .find_kernel{"cuModuleGetFunction"},
                                      .launch{"cuLaunchKernel"},
                                      .allocate{"cuMemAllocAsync"},
                                      .free{"cuMemFreeAsync"},
                                      .upload{"cuMemcpyHtoDAsync_v2"},
                                      .download{"cuMemcpyDtoHAsync_v2"},
                                      .fill{"cuMemsetD8Async"},
                                      .synchronize{"cuStreamSynchronize"},
                                      .is_capturing{"cuStreamIsCapturing"}},
                              .pool = {.memory_info{"cuMemGetInfo_v2"},
                                       .allocate{"cuMemAlloc_v2"},
                                       .free{"cuMemFree_v2"},
                                       .copy{"cuMemcpyDtoDAsync_v2"},
                                       .wait_for_all{"cuCtxSynchronize"},
                                       .create_event{"cuEventCreate"},
                                       .record_event{"cuEventRecord"},
                                       .query_event{"cuEventQuery"},
                                       .await_event{"cuEventSynchronize"},
                                       .destroy_event{"cuEventDestroy_v2"}},
                              .paging = {.granularity{"cuMemGetAllocationGranularity"},
                                         .reserve{"cuMemAddressReserve"},
                                         .unreserve{"cuMemAddressFree"},
                                         .create_page{"cuMemCreate"},
                                         .destroy_page{"cuMemRelease"},
                                         .map{"cuMemMap"},
                                         .unmap{"cuMemUnmap"},
                                         .set_access{"cuMemSetAccess"}},
                              .paging_is_reliable = true,
                              .blas = {.create{"cublasCreate_v2"},
                                       .set_stream{"cublasSetStream_v2"},
                                       .f32{"cublasSgemmStridedBatched"},
                                       .f64{"cublasDgemmStridedBatched"},
                                       .mixed{"cublasGemmStridedBatchedEx"},
                                       .plain = 0,
                                       .transposed = 1,
                                       .sums_f32 = 68,
                                       .sums_i32 = 72,
                                       .any_algorithm = -1,
                                       .not_supported = 15,
                                       .wrong_architecture = 8}};

}  // namespace docc::runtime::gpu
