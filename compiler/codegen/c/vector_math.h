// The SLEEF routine for each elementary function.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace docc {

struct VectorRoutine {
  std::string symbol;
  // If not zero, the greatest magnitude of operand that the routine may get. Beyond it, the routine
  // overflows too early, or a lane's rounding depends on the other lanes.
  double limit;
};

// `suffix` stands for the instruction set in the routine's name.
VectorRoutine FindVectorRoutine(Op op, Type type, int lanes, std::string_view suffix,
                                bool approximate);

}  // namespace docc
