// The entry points and numbers that only CUDA's driver has.
#pragma once

#include "compiler/runtime/device/driver/api.h"

namespace docc::runtime::gpu {

struct ContextApi {
  EntryPoint<int*, int> get_device{"cuDeviceGet"};
  EntryPoint<void**, int> retain_primary{"cuDevicePrimaryCtxRetain"};
  EntryPoint<void*> push{"cuCtxPushCurrent_v2"};
  EntryPoint<void**> pop{"cuCtxPopCurrent_v2"};
  EntryPoint<int, const char**> error_text{"cuGetErrorString"};

  static constexpr int kMultiprocessors = 16, kMajor = 75, kMinor = 76;
};

}  // namespace docc::runtime::gpu
