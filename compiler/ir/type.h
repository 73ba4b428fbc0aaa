// Scalar types. Complex numbers are pairs of reals, and never reach the IR.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace docc {

// Sized integers wrap. `kIndex` is a 64-bit integer that never does: whoever builds an index
// operation has ruled overflow out, so analyses treat it as a mathematical integer. `kF16` and
// `kBF16` are for storage, and take part only in casts and selects.
enum class Type : uint8_t {
  kBool,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kIndex,
  kF16,
  kBF16,
  kF32,
  kF64,
};

constexpr bool IsFloat(Type t) { return t >= Type::kF16; }
constexpr bool IsHalf(Type t) { return t == Type::kF16 || t == Type::kBF16; }
constexpr bool IsInteger(Type t) { return t != Type::kBool && !IsFloat(t); }
constexpr bool IsUnsigned(Type t) { return t >= Type::kU8 && t <= Type::kU64; }

int ByteSize(Type t);
Type IntegerOfSize(int bytes, bool is_unsigned);
inline Type UnsignedLike(Type t) { return IntegerOfSize(ByteSize(t), true); }
std::string_view Name(Type t);
std::optional<Type> TypeNamed(std::string_view name);

__extension__ using Wide = __int128;

// Inclusive bounds on an integer or boolean value.
struct Interval {
  Wide lo = 0;
  Wide hi = 0;

  bool Contains(const Interval& other) const { return lo <= other.lo && other.hi <= hi; }
  bool operator==(const Interval&) const = default;
};

Interval FullRange(Type t);

}  // namespace docc
