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

inline constexpr const char* kKeywords[] = {
    "aliases",        "alloc",    "bind",  "check",  "else",
    "exit",           "false",    "for",   "func",   "guard",
    "host",           "if",       "in",    "inf",    "let",
    "matmul",         "nan",      "param", "repeat", "site",
    "overlapping",    "parallel", "scope", "result", "slot",
    "strides",        "to",       "true",  "vector", "view",
    "parallel_inner",
};

}  // namespace docc
