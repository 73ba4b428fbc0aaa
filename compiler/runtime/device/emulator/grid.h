// Runs one launch of a kernel, a block at a time, with a fiber for each thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/runtime/device/emulator/counters.h"
#include "compiler/runtime/device/emulator/emulated.h"
#include "compiler/runtime/device/emulator/memory.h"
#include "compiler/runtime/device/emulator/status.h"

namespace docc::emulator {

struct Kernel {
  std::string name;
  const docc_export* code;
  docc_emulation** now;  // The module's variable.
  int device;
};

struct Launch {
  const Kernel* kernel;
  docc_dim3 grid, block;
  size_t shared_bytes;
  std::vector<unsigned long> arguments;
  // With a seed, blocks and threads run in a random order, and races are looked for.
  std::optional<uint64_t> seed;
  bool counts_transactions;
};

struct Fault {
  Status status;
  std::string message;
};

// Only one launch may run at a time.
std::optional<Fault> Run(const Launch& launch, Memory& memory, Counters& counters);

}  // namespace docc::emulator
