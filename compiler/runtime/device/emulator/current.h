// What the drivers keep for the calling thread: its device, and for HIP its last failure.
#pragma once

#include "compiler/runtime/device/emulator/status.h"

namespace docc::emulator {

int CurrentCudaDevice();  // -1 without a context.
int CurrentHipDevice();

// Returns the status. As in ROCm 7, a failure stays until hipGetLastError takes it.
Status KeptByHip(Status status);

}  // namespace docc::emulator
