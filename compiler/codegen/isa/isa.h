// The instructions of a CPU that the C compiler does not find by itself in code on GNU vectors.
//
// Every row is optional. Where a table has none for a type and a width, the code generator writes
// portable C, which gives the same result more slowly.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/ir/type.h"

namespace docc::isa {

enum Operation {
  // The text of these is inline assembly. %0 is the result, and %1 and %2 are the operands.
  kMin,  // %1 < %2 ? %1 : %2, so that %2 is the result if either is NaN.
  kMax,  // %1 > %2 ? %1 : %2
  kSqrt,
  kRint,
  kFloor,
  kCeil,
  kTrunc,
  kMulHigh,       // The high half of each product.
  kMulLowHalves,  // The whole product of the low halves of each lane.
  kStream,        // Stores %1 at the aligned place %0, past the caches. Listed under i8.

  // The text of these is a C expression.
  kFma,  // $a * $b + $c, rounded once.
  // These two are listed under i8, and their operands are vectors of char.
  kTopBits,       // An integer with the top bit of each byte of $a.
  kShuffleBytes,  // In each 16 bytes, byte k is that of $a at $b[k], or zero where $b[k] is -1.
  // These two are listed under the signed integer of the element's size. They move the lanes at
  // $address for which $mask is set. $Floats is the type of a vector of floats of that size.
  kMaskedLoad,   // The other lanes are zero.
  kMaskedStore,  // Of $a.

  // The text is the end of the names of SLEEF's routines, such as Sleef_sind4_u35avx2.
  kSleefSuffix,
};

// The sizes in bytes of the vectors that a row is for, as in `16 | 32`.
using Widths = int;
inline constexpr Widths kAnyWidth = ~0;

struct Instruction {
  Operation operation;
  Type type;
  Widths widths;
  std::string_view text;
  // For assembly, the constraint on the operands, if it is not that of the table.
  std::string_view registers;
};

// Between integers, `to` is listed as signed, and so is `from` if it is the wider one.
struct Conversion {
  Type from, to;
  Widths widths;  // Of the wider vector. One of under 16 bytes is the low part of a register.
  std::string_view text;  // Inline assembly from %1 to %0, or kByCompiler.
};
// Says that the C compiler makes one instruction of __builtin_convertvector.
inline constexpr std::string_view kByCompiler = "";

struct Table {
  std::string_view name;
  // A table whose rows also hold, where this one has none of its own.
  const Table* extends = nullptr;
  // The constraint for a vector register in inline assembly.
  std::string_view registers;
  // A C statement after which other threads see what kStream has stored.
  std::string_view stream_fence;
  std::span<const Instruction> instructions;
  std::span<const Conversion> conversions;

  std::string_view RegistersOf(const Instruction& row) const {
    return row.registers.empty() ? registers : row.registers;
  }
  // These give null if there is no such row.
  const Instruction* Find(Operation operation, Type type, int bytes) const;
  const Conversion* Find(Type from, Type to, int bytes) const;
};

// The table that a row of target/target.cc names.
const Table& TableNamed(std::string_view name);

// The C expression of a row, with the value of each name in place of `$name`.
std::string Expand(const Instruction& row,
                   const std::vector<std::pair<std::string_view, std::string>>& values);

}  // namespace docc::isa
