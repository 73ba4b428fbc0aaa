// What the emulator counts. docc/_jit/devices/emulator.py has the same fields.
#pragma once

#include <cstdint>

namespace docc::emulator {

struct Counters {
  int64_t launches, library_products, synchronizations;
  int64_t copies_to_device, bytes_to_device, copies_to_host, bytes_to_host;
  // A transaction is a 32-byte sector of device memory that one instruction of a warp touches.
  int64_t bytes_accessed, transactions, accesses;
};

}  // namespace docc::emulator
