// Our declarations of the driver's entry points, against NVIDIA's header.

#include <cuda.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "compiler/runtime/device/driver/driver.h"
#include "compiler/runtime/memory/device_api.h"

namespace docc::runtime::gpu {
namespace {

// The sizes of integers and pointers, which are all that decides how they are passed.
template <typename Result, typename... Parameters>
std::vector<size_t> Sizes(Result (*)(Parameters...)) {
  static_assert((... && (std::is_scalar_v<Parameters> && !std::is_floating_point_v<Parameters>)));
  return {sizeof(Result), sizeof(Parameters)...};
}

#define TEXT(name) #name
// The header's macros turn a name into that of its current version.
#define EXPECT_ENTRY(member, name, symbol)                        \
  EXPECT_EQ(Sizes(api.member.address), Sizes(decltype(&name){})); \
  EXPECT_STREQ(TEXT(name), symbol)

TEST(CudaApi, Signatures) {
  const Api api;
  EXPECT_ENTRY(is_capturing, cuStreamIsCapturing, "cuStreamIsCapturing");
  EXPECT_ENTRY(init, cuInit, "cuInit");
  EXPECT_ENTRY(device_count, cuDeviceGetCount, "cuDeviceGetCount");
  EXPECT_ENTRY(current_device, cuCtxGetDevice, "cuCtxGetDevice");
  EXPECT_ENTRY(attribute, cuDeviceGetAttribute, "cuDeviceGetAttribute");
  EXPECT_ENTRY(pointer_attribute, cuPointerGetAttribute, "cuPointerGetAttribute");
  EXPECT_ENTRY(load_module, cuModuleLoad, "cuModuleLoad");
  EXPECT_ENTRY(find_kernel, cuModuleGetFunction, "cuModuleGetFunction");
  EXPECT_ENTRY(launch, cuLaunchKernel, "cuLaunchKernel");
  EXPECT_ENTRY(allocate, cuMemAllocAsync, "cuMemAllocAsync");
  EXPECT_ENTRY(free, cuMemFreeAsync, "cuMemFreeAsync");
  EXPECT_ENTRY(upload, cuMemcpyHtoDAsync, "cuMemcpyHtoDAsync_v2");
  EXPECT_ENTRY(download, cuMemcpyDtoHAsync, "cuMemcpyDtoHAsync_v2");
  EXPECT_ENTRY(fill, cuMemsetD8Async, "cuMemsetD8Async");
  EXPECT_ENTRY(synchronize, cuStreamSynchronize, "cuStreamSynchronize");
  EXPECT_ENTRY(cuDeviceGet, cuDeviceGet, "cuDeviceGet");
  EXPECT_ENTRY(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain");
  EXPECT_ENTRY(push_context, cuCtxPushCurrent, "cuCtxPushCurrent_v2");
  EXPECT_ENTRY(pop_context, cuCtxPopCurrent, "cuCtxPopCurrent_v2");
  EXPECT_ENTRY(cuGetErrorString, cuGetErrorString, "cuGetErrorString");
}

TEST(CudaApi, ThoseOfThePool) {
  const memory::DeviceApi api;
  EXPECT_ENTRY(memory_info, cuMemGetInfo, "cuMemGetInfo_v2");
  EXPECT_ENTRY(allocate, cuMemAlloc, "cuMemAlloc_v2");
  EXPECT_ENTRY(free, cuMemFree, "cuMemFree_v2");
  EXPECT_ENTRY(copy, cuMemcpyDtoDAsync, "cuMemcpyDtoDAsync_v2");
  EXPECT_ENTRY(wait_for_all, cuCtxSynchronize, "cuCtxSynchronize");
  EXPECT_ENTRY(create_event, cuEventCreate, "cuEventCreate");
  EXPECT_ENTRY(record_event, cuEventRecord, "cuEventRecord");
  EXPECT_ENTRY(query_event, cuEventQuery, "cuEventQuery");
  EXPECT_ENTRY(await_event, cuEventSynchronize, "cuEventSynchronize");
  EXPECT_ENTRY(destroy_event, cuEventDestroy, "cuEventDestroy_v2");
  EXPECT_ENTRY(granularity, cuMemGetAllocationGranularity, "cuMemGetAllocationGranularity");
  EXPECT_ENTRY(reserve, cuMemAddressReserve, "cuMemAddressReserve");
  EXPECT_ENTRY(unreserve, cuMemAddressFree, "cuMemAddressFree");
  EXPECT_ENTRY(create_page, cuMemCreate, "cuMemCreate");
  EXPECT_ENTRY(destroy_page, cuMemRelease, "cuMemRelease");
  EXPECT_ENTRY(map, cuMemMap, "cuMemMap");
  EXPECT_ENTRY(unmap, cuMemUnmap, "cuMemUnmap");
  EXPECT_ENTRY(set_access, cuMemSetAccess, "cuMemSetAccess");
  EXPECT_EQ(api.kNotReady, CUDA_ERROR_NOT_READY);
  EXPECT_EQ(api.kWithoutTiming, CU_EVENT_DISABLE_TIMING);
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, 5};
  using Words = std::array<int, 8>;
  EXPECT_EQ(std::bit_cast<Words>(memory::PageProperties{.location = {.id = 5}}),
            std::bit_cast<Words>(
                CUmemAllocationProp{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location}));
  using Three = std::array<int, 3>;
  EXPECT_EQ(std::bit_cast<Three>(memory::Access{{.id = 5}}),
            std::bit_cast<Three>(CUmemAccessDesc{location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}));
}

TEST(CudaApi, Constants) {
  EXPECT_EQ(Api::kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(Api::kPointerDevice, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  EXPECT_EQ(Api::kCudaMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(Api::kCudaMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(Api::kCudaMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace
}  // namespace docc::runtime::gpu
