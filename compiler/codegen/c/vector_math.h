// The SLEEF routine for each elementary function.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace docc {

struct VectorRoutine {
  std::string symbol;
  // Unless this is zero, the routine is not for operands of a greater magnitude: it overflows too
  // early, or rounds one lane by what the others hold.
  double limit;
};

// `suffix` stands for the instruction set in the routine's name.
VectorRoutine FindVectorRoutine(Op op, Type type, int lanes, std::string_view suffix,
                                bool approximate);

}  // namespace docc
