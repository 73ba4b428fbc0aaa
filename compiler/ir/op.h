// The operations of expressions. Every one is total: none traps, whatever its operands.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace docc {

enum class Op : uint8_t {
  kConst,
  kVar,
  kLoad,
  kCast,
  kSelect,  // Evaluates both arms.
  kNeg,
  kAbs,
  kNot,
  kAdd,
  kSum,  // An addition that, as a reduction, must be as accurate as pairwise summation.
  kSub,
  kMul,
  kDiv,
  kFloorDiv,  // Rounds down. An integer divided by zero is zero.
  kMod,       // Has the divisor's sign. An integer modulo zero is zero.
  kPow,
  kMin,  // Propagates NaN.
  kMax,
  kPickMin,  // b < a ? b : a
  kPickMax,  // b > a ? b : a
  kAnd,
  kOr,
  kXor,
  kShl,  // A count outside the width shifts everything out.
  kShr,
  kEq,
  kNe,
  kLt,
  kLe,
  kAddOverflows,
  kSubOverflows,
  kMulOverflows,
  // These three take unsigned integers of N bits.
  kMulHigh,    // a * b >> N
  kBitLength,  // The bits up to the highest that is set.
  // The magic number that turns a division by d > 0 into a multiplication:
  // 2^N * (2^l - d) / d + 1, where l = bit_length(d - 1).
  kMultiplier,
  kFma,
  kSqrt,
  kFloor,
  kCeil,
  kTrunc,
  kRint,
  kCopySign,
  kMantissa,  // The two results of frexp. The exponent of an infinity or a NaN is 0.
  kExponent,
  // From here on, functions of the C library under their own names.
  kFmod,
  kNextAfter,
  kAtan2,
  kHypot,
  kExp,
  kExp2,
  kExpm1,
  kLog,
  kLog2,
  kLog10,
  kLog1p,
  kCbrt,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kErfc,
  kTgamma,
  kLgamma,
};

// Bits for the kinds of operand that an operation takes.
enum Domain : uint8_t { kBools = 1, kIntegers = 2, kFloats = 4 };

struct OpInfo {
  std::string_view name;
  int arity;
  int domain;
  bool predicate;  // The result is a bool, rather than of the operands' type.
  int cost;        // Roughly, cycles of throughput for one scalar.
};

const OpInfo& Info(Op op);
std::optional<Op> OpNamed(std::string_view name);

constexpr bool IsLibraryFunction(Op op) { return op >= Op::kFmod; }

// Whether a Store may combine with this operation.
bool IsReduction(Op op);

}  // namespace docc
