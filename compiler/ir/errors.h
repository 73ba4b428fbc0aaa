// The two ways in which the compiler refuses to go on.
#pragma once

#include <stdexcept>

namespace docc {

// The caller handed over malformed IR or a bad option. Python sees a ValueError.
struct InvalidInput : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// The compiler broke one of its own invariants. Python sees a RuntimeError.
struct InternalError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace docc
