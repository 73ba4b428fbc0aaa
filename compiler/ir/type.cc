#include "compiler/ir/type.h"

#include <bit>
#include <iterator>

namespace docc {
namespace {

struct TypeInfo {
  std::string_view name;
  int bytes;
};

constexpr TypeInfo kTypes[] = {
    {"bool", 1}, {"i8", 1},  {"i16", 2},   {"i32", 4}, {"i64", 8},  {"u8", 1},  {"u16", 2},
    {"u32", 4},  {"u64", 8}, {"index", 8}, {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8},
};

}  // namespace

int ByteSize(Type t) { return kTypes[static_cast<int>(t)].bytes; }

Type IntegerOfSize(int bytes, bool is_unsigned) {
  const int step = std::countr_zero<unsigned>(bytes);
  return static_cast<Type>(static_cast<int>(is_unsigned ? Type::kU8 : Type::kI8) + step);
}

std::string_view Name(Type t) { return kTypes[static_cast<int>(t)].name; }

std::optional<Type> TypeNamed(std::string_view name) {
  for (size_t i = 0; i < std::size(kTypes); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

Interval FullRange(Type t) {
  if (t == Type::kBool) return {0, 1};
  const Wide count = Wide{1} << (8 * ByteSize(t));
  return IsUnsigned(t) ? Interval{0, count - 1} : Interval{-count / 2, count / 2 - 1};
}

}  // namespace docc
