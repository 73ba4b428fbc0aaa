// The text of emulated.h, for whoever compiles kernels for this library.

asm(R"(
  .pushsection .rodata
  .global docc_emulator_header
  .type docc_emulator_header, @object
docc_emulator_header:
  .incbin "compiler/runtime/device/emulator/emulated.h"
  .byte 0
  .popsection
)");

// The build must know that this file depends on it.
#include "compiler/runtime/device/emulator/emulated.h"
