#pragma once

#include <optional>

#include "compiler/analysis/regions.h"

namespace docc {

// func f { ..; region; .. }   =>   func f { param what the region uses; region }
// The parameters are the region's Surroundings, in the order of their fields, and have their names.
// A slot takes two: an array with all that it may refer to, and an offset into that.
Function Extract(const Function& function, const Stmt& region);

// A function, and a call of it that lacks the first arguments and the results.
struct Callee {
  Function function;
  Call call;
};

// Makes a function of a block without loops or calls. Its parameters are `formals`, and then those
// of the caller's that the block uses. Nothing if it uses anything else from outside, or writes
// anything but `results`.
std::optional<Callee> AsCallee(const Block& body, const std::vector<Var>& formals,
                               const std::vector<Buffer>& results, const Function& caller);

}  // namespace docc
