// What the printer and the parser agree on.
#pragma once

#include <string_view>

#include "compiler/ir/op.h"

namespace docc {

struct Infix {
  Op op;
  std::string_view symbol;
  int level;  // A higher level binds tighter.
};

inline constexpr int kComparisonLevel = 1;
inline constexpr Infix kInfixes[] = {
    {Op::kEq, "==", 1}, {Op::kNe, "!=", 1}, {Op::kLt, "<", 1},  {Op::kLe, "<=", 1},
    {Op::kAdd, "+", 2}, {Op::kSub, "-", 2}, {Op::kMul, "*", 3}, {Op::kDiv, "/", 3},
};

// The words that no name may be, as the parser could not tell which was meant.
inline constexpr const char* kKeywords[] = {
    "aliases", "alloc",       "bind",    "check", "else",   "exit",   "fails",  "false",
    "for",     "func",        "guard",   "if",    "in",     "inf",    "let",    "nan",
    "opaque",  "overlapping", "param",   "reads", "repeat", "result", "scope",  "site",
    "slot",    "streams",     "strides", "to",    "true",   "view",   "writes",
};

// By GpuSchedule::Level.
inline constexpr std::string_view kGpuLevels[] = {"grid", "lanes", "scan"};

}  // namespace docc
