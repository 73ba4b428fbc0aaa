// The C++ that every vendor's run-time compiler takes. It is also C, for the emulator.
#pragma once

#include <string>

#include "compiler/codegen/c/unit.h"

namespace docc {

// A file of these functions and kernels. Whoever compiles it defines WARP, and the macro that
// vendors.cc has for its GPU.
std::string DeviceFile(const std::string& text);

struct KernelParameter {
  std::string type, name;
};

// The definition of a kernel whose blocks have up to DOCC_BLOCK threads. Its registers must
// leave room for so many `blocks` on a multiprocessor. Left to choose, ptxas would spill to fit
// more.
std::string KernelDefinition(const std::string& name,
                             const std::vector<KernelParameter>& parameters,
                             const std::string& body, int blocks = 1);

// Each of these defines a helper, and returns its name. All lanes of a group call the first two.

// (T x, int lanes, u8* shared): the lanes' values combined, with the same bits in each.
std::string GroupTotal(Op op, Type type, Unit& unit);
// (T x, T* total, int lanes, u8* shared): the values of the lanes before this one, combined.
std::string GroupPrefix(Op op, Type type, Unit& unit);
// (T* element, T x)
std::string AtomicUpdate(Op op, Type type, Unit& unit);
// (u64* state, u8* shared): whether all other blocks have made this call, and what they stored
// before it can be read. All threads of a block call it.
std::string IsLastBlock(Unit& unit);
// (u64* state, i64 serial, u64 iteration, u64 iterations, const i64* failure), where the failure
// is a site, a file, a line and the details.
std::string ReportFailure(Unit& unit);

}  // namespace docc
