// Our declarations of the driver's entry points, against NVIDIA's header.

#include <cuda.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "compiler/runtime/device/cuda/context_api.h"
#include "compiler/runtime/device/vendors/vendors.h"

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
#define EXPECT_ENTRY(member, symbol)                                \
  EXPECT_EQ(Sizes(api.member.address), Sizes(decltype(&symbol){})); \
  EXPECT_STREQ(TEXT(symbol), api.member.name)

TEST(CudaApi, Signatures) {
  const Api& api = kCuda.api;
  EXPECT_ENTRY(is_capturing, cuStreamIsCapturing);
  EXPECT_ENTRY(init, cuInit);
  EXPECT_ENTRY(device_count, cuDeviceGetCount);
  EXPECT_ENTRY(current_device, cuCtxGetDevice);
  EXPECT_ENTRY(attribute, cuDeviceGetAttribute);
  EXPECT_ENTRY(pointer_attribute, cuPointerGetAttribute);
  EXPECT_ENTRY(load_module, cuModuleLoad);
  EXPECT_ENTRY(find_kernel, cuModuleGetFunction);
  EXPECT_ENTRY(launch, cuLaunchKernel);
  EXPECT_ENTRY(allocate, cuMemAllocAsync);
  EXPECT_ENTRY(free, cuMemFreeAsync);
  EXPECT_ENTRY(upload, cuMemcpyHtoDAsync);
  EXPECT_ENTRY(download, cuMemcpyDtoHAsync);
  EXPECT_ENTRY(fill, cuMemsetD8Async);
  EXPECT_ENTRY(synchronize, cuStreamSynchronize);
}

TEST(CudaApi, ThoseOfContexts) {
  const ContextApi api;
  EXPECT_ENTRY(get_device, cuDeviceGet);
  EXPECT_ENTRY(retain_primary, cuDevicePrimaryCtxRetain);
  EXPECT_ENTRY(push, cuCtxPushCurrent);
  EXPECT_ENTRY(pop, cuCtxPopCurrent);
  EXPECT_ENTRY(error_text, cuGetErrorString);
}

TEST(CudaApi, ThoseOfThePool) {
  const PoolApi& api = kCuda.pool;
  EXPECT_ENTRY(memory_info, cuMemGetInfo);
  EXPECT_ENTRY(allocate, cuMemAlloc);
  EXPECT_ENTRY(free, cuMemFree);
  EXPECT_ENTRY(copy, cuMemcpyDtoDAsync);
  EXPECT_ENTRY(wait_for_all, cuCtxSynchronize);
  EXPECT_ENTRY(create_event, cuEventCreate);
  EXPECT_ENTRY(record_event, cuEventRecord);
  EXPECT_ENTRY(query_event, cuEventQuery);
  EXPECT_ENTRY(await_event, cuEventSynchronize);
  EXPECT_ENTRY(destroy_event, cuEventDestroy);
}

TEST(CudaApi, ThoseOfVirtualMemory) {
  const PagingApi& api = kCuda.paging;
  EXPECT_ENTRY(granularity, cuMemGetAllocationGranularity);
  EXPECT_ENTRY(reserve, cuMemAddressReserve);
  EXPECT_ENTRY(unreserve, cuMemAddressFree);
  EXPECT_ENTRY(create_page, cuMemCreate);
  EXPECT_ENTRY(destroy_page, cuMemRelease);
  EXPECT_ENTRY(map, cuMemMap);
  EXPECT_ENTRY(unmap, cuMemUnmap);
  EXPECT_ENTRY(set_access, cuMemSetAccess);
  EXPECT_EQ(Api::kNotReady, CUDA_ERROR_NOT_READY);
  EXPECT_EQ(Api::kWithoutTiming, CU_EVENT_DISABLE_TIMING);
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, 5};
  using Words = std::array<int, 8>;
  EXPECT_EQ(std::bit_cast<Words>(PagingApi::Properties{.location = {.id = 5}}),
            std::bit_cast<Words>(
                CUmemAllocationProp{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location}));
  using Three = std::array<int, 3>;
  EXPECT_EQ(std::bit_cast<Three>(PagingApi::Access{{.id = 5}}),
            std::bit_cast<Three>(CUmemAccessDesc{location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}));
}

TEST(CudaApi, Constants) {
  EXPECT_EQ(Api::kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(Api::kPointerDevice, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  EXPECT_EQ(ContextApi::kMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(ContextApi::kMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(ContextApi::kMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace
}  // namespace docc::runtime::gpu
