// The part of Simd that changes the type of a vector's elements.
//
// gcc converts lane by lane if a conversion changes the size of the elements. So those conversions
// are written as instructions, where the table has them.

#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/simd.h"
#include "kernels/common/formats.h"

namespace docc {

using std::string;
using std::to_string;

// InRegister needs a vector of at least four bytes, and so four lanes of the narrowest type.
constexpr int kFewestLanes = 4;

const isa::Conversion* Simd::FindConversion(Type from, Type to) const {
  const int bytes = std::max(Bytes(from), Bytes(to));
  if (bytes > unit_.options.target.cpu.vector_bytes) return nullptr;
  if (IsFloat(from) || IsFloat(to)) return unit_.isa.Find(from, to, bytes);
  // Between integer types, signedness matters only when widening: sign or zero extension.
  return unit_.isa.Find(ByteSize(from) < ByteSize(to) ? from : BitsOf(from), BitsOf(to), bytes);
}

const isa::Instruction* Simd::FindByteShuffle(Type type) const {
  return Find(isa::kShuffleBytes, Type::kI8, std::max(Bytes(type), 16));
}

// Puts a vector of under 16 bytes in the low part of a 16-byte one, as instructions need.
string Simd::InRegister(Type type, const string& vector) {
  const int bytes = Bytes(type);
  if (bytes >= 16) return vector;
  const string word = bytes == 8 ? "long long" : "int";
  return Fill("(($0){($1)$2})", {RawVector(word, 16), word, vector});
}

string Simd::FromRegister(Type type, const string& whole) {
  const int bytes = Bytes(type);
  if (bytes >= 16) return Fill("($0)$1", {TypeName(type), whole});
  return Fill("($0)(($1)$2)[0]",
              {TypeName(type), RawVector(bytes == 8 ? "long long" : "int", 16), whole});
}

std::optional<string> Simd::ConvertAtOnce(Type from, Type to, const string& vector) {
  const isa::Conversion* row = FindConversion(from, to);
  if (!row || row->text == isa::kByCompiler || lanes_ < kFewestLanes) return std::nullopt;
  const string source = TypeName(from), result = TypeName(to);
  auto body = [&] {
    return Fill("$0 r;\n  $1return $2;",
                {RawVector("int", std::max(Bytes(to), 16)),
                 Assembly(row->text, unit_.isa.registers, "r", {InRegister(from, "x")}),
                 FromRegister(to, "r")});
  };
  return unit_.prelude.Function(result, result + "_of_" + source, source + " x", body) + "(" +
         vector + ")";
}

// The low `narrow` bytes of each lane of the vectors, side by side in 16 bytes.
//
// A byte shuffle stays within each 16 bytes of a register. So each half of a wider one puts its low
// bytes where they belong in the result, and clears the others, and then the halves are joined.
string Simd::LowBytes(Type from, int narrow, const std::vector<string>& vectors) {
  const int bytes = std::max(Bytes(from), 16), count = std::ssize(vectors);
  const string chars = RawVector("char", bytes), half = RawVector("int", 16);
  auto shuffled = [&](int k) {
    auto source_of = [&](int place) {
      const int lane = place % 16 / narrow - k * lanes_;
      const int byte = lane * ByteSize(from) + place % narrow;
      return to_string(lane >= 0 && lane < lanes_ && byte / 16 == place / 16 ? byte % 16 : -1);
    };
    return isa::Expand(*FindByteShuffle(from),
                       {{"a", Fill("($0)$1", {chars, InRegister(from, "x" + to_string(k))})},
                        {"b", Fill("($0){$1}", {chars, Join(bytes, source_of)})}});
  };
  auto body = [&] {
    return Fill("union { $0 all; $1 halves[2]; } r = {$2};\n  return r.halves[0]$3;",
                {chars, half, Join(count, shuffled, " | "), bytes == 32 ? " | r.halves[1]" : ""});
  };
  const string source = TypeName(from);
  const string name = Fill("low$0_of_$1_$2", {to_string(narrow), to_string(count), source});
  const string parameters = Join(count, [&](int k) { return source + " x" + to_string(k); });
  return unit_.prelude.Function(half, name, parameters, body) + "(" + Join(vectors) + ")";
}

string Simd::StoreBools(const string& address, const std::vector<string>& masks) {
  return Fill("*($0u*)($1) = ($0)$2 & 1;",
              {Simd(unit_, 16).TypeName(Type::kU8), address, LowBytes(mask_type_, 1, masks)});
}

string Simd::Resize(Type from, Type to, string vector) {
  if (const auto converted = ConvertAtOnce(from, to, vector)) return *converted;
  if (ByteSize(from) > ByteSize(to) && lanes_ >= kFewestLanes && FindByteShuffle(from))
    return "(" + FromRegister(to, LowBytes(from, ByteSize(to), {vector})) + ")";
  // Double or halve the width one step at a time, as gcc vectorizes only such conversions.
  for (int bytes = ByteSize(from); bytes != ByteSize(to);) {
    bytes = bytes < ByteSize(to) ? bytes * 2 : bytes / 2;
    vector = Fill("__builtin_convertvector($0, $1)",
                  {vector, TypeName(IntegerOfSize(bytes, IsUnsigned(from)))});
  }
  return from == to ? vector : "((" + TypeName(to) + ")" + vector + ")";
}

string Simd::RoundToBf16(const string& vector) {
  const string bits = TypeName(Type::kU32), bf16 = TypeName(Type::kBF16);
  const string round = unit_.prelude.Function(bf16, "to_" + bf16, TypeName(Type::kF32) + " x", [&] {
    return Fill(
        "$0 m = ($0)x, nan = ($0)(x != x);\n"
        "  m = (nan & $3) | (~nan & $4);\n"
        "  return ($1)$2;",
        {bits, bf16, Resize(Type::kU32, Type::kU16, "m"), DOCC_QUOTE(DOCC_BF16_NAN),
         DOCC_QUOTE(DOCC_BF16_OF(m))});
  });
  return round + "(" + vector + ")";
}

string Simd::WidenHalf(const string& vector) {
  if (const auto converted = ConvertAtOnce(Type::kF16, Type::kF32, vector)) return *converted;
  const string real = TypeName(Type::kF32), half = TypeName(Type::kF16);
  const string widen = unit_.prelude.Function(real, "from_" + half, half + " x", [&] {
    return Fill(
        "$0 h = __builtin_convertvector(x, $0), m = h & 0x7fff, small = m < 0x400;\n"
        "  $0 normal = (m << 13) + 0x38000000 + ((m >= 0x7c00) & 0x38000000);\n"
        "  $0 scaled = ($0)(__builtin_convertvector(m, $1) * 0x1p-24f);\n"
        "  return ($1)((small & scaled) | (~small & normal) | (h ^ m) << 16);",
        {TypeName(Type::kI32), real});
  });
  return widen + "(" + vector + ")";
}

// In the portable form, adding 0.5 to a value below f16's normal range leaves the bits of the
// rounded subnormal f16 at the low end of the sum.
string Simd::RoundToHalf(const string& vector) {
  if (const auto converted = ConvertAtOnce(Type::kF32, Type::kF16, vector)) return *converted;
  const string real = TypeName(Type::kF32), half = TypeName(Type::kF16);
  const string round = unit_.prelude.Function(half, "to_" + half, real + " x", [&] {
    return Fill(
        "$0 m = ($0)x & 0x7fffffff, small = m < 0x38800000, large = m >= 0x477ff000;\n"
        "  $0 h = ((m + 0xfff + (m >> 13 & 1)) >> 13) - (112 << 10);\n"
        "  h = (small & (($0)(($1)m + 0.5f) - 0x3f000000)) | (~small & h);\n"
        "  h = (large & (0x7c00 | ((m > 0x7f800000) & 0x200))) | (~large & h);\n"
        "  return __builtin_convertvector(h | (($0)x >> 16 & 0x8000), $2);",
        {TypeName(Type::kI32), real, half});
  });
  return round + "(" + vector + ")";
}

// For a CPU that cannot convert 64-bit integers. The low and high 32 bits become the mantissas of
// 2^52 and 2^84. Subtracting those constants is exact, so only the final addition rounds.
string Simd::WideIntegerToDouble(Type from, const string& vector) {
  const string source = TypeName(from), real = TypeName(Type::kF64);
  auto body = [&] {
    return Fill(
        "$0 low = (($0)x & 0xffffffff) | 0x4330000000000000, high = (($0)x >> 32) ^ $2;\n"
        "  return (($1)high - (0x1p84 + $3 + 0x1p52)) + ($1)low;",
        {TypeName(Type::kU64), real, IsUnsigned(from) ? "0x4530000000000000" : "0x4530000080000000",
         IsUnsigned(from) ? "0" : "0x1p63"});
  };
  return unit_.prelude.Function(real, real + "_of_" + source, source + " x", body) + "(" + vector +
         ")";
}

// Between two floats, or between a float and an integer of at least 32 bits.
string Simd::ConvertNumber(Type from, Type to, const string& vector) {
  if (const auto converted = ConvertAtOnce(from, to, vector)) return *converted;
  if (!IsFloat(from) && ByteSize(from) == 8 && to == Type::kF64 && !FindConversion(from, to))
    return WideIntegerToDouble(from, vector);
  return Fill("__builtin_convertvector($0, $1)", {vector, TypeName(to)});
}

string Simd::Convert(const Expr& cast, const string& vector) {
  const Type from = cast->args[0]->type, to = cast->type;
  auto from_single = [&](const string& single) {
    return to == Type::kF32 ? single : Convert(Cast(to, Ref(MakeVar("", Type::kF32))), single);
  };
  if (from == Type::kF16) return from_single(WidenHalf(vector));
  if (to == Type::kF16) return RoundToHalf(vector);
  if (from == Type::kBF16) {
    const string bits =
        Resize(Type::kU16, Type::kU32, Fill("(($0)$1)", {TypeName(Type::kU16), vector}));
    return from_single(Fill("(($0)($1 << 16))", {TypeName(Type::kF32), bits}));
  }
  if (to == Type::kBF16) {
    return RoundToBf16(
        from == Type::kF32 ? vector : Convert(Cast(Type::kF32, Ref(MakeVar("", from))), vector));
  }
  if (from == Type::kBool) return Select(to, vector, Splat(to, "1"), Splat(to, "0"));
  if (!IsFloat(from) && !IsFloat(to)) return Resize(from, to, vector);
  if (!IsFloat(from)) {
    const bool fits = FullRange(Type::kI32).Contains(cast->args[0]->range);
    return fits ? ConvertNumber(Type::kI32, to, Resize(from, Type::kI32, vector))
                : ConvertNumber(from, to, vector);
  }
  if (to == Type::kU64) {
    const string v = TypeName(from), u = TypeName(to);
    auto body = [&] {
      return Fill(
          "$0 below = ~__builtin_convertvector(x >= 0, $0);\n"
          "  return (below & ($0)$1) | (~below & $2);",
          {u, ConvertNumber(from, Type::kI64, "x"), ConvertNumber(from, to, "x")});
    };
    return unit_.prelude.Function(u, u + "_of_" + v, v + " x", body) + "(" + vector + ")";
  }
  const Type via = IsFloat(to)        ? to
                   : ByteSize(to) < 4 ? Type::kI32
                   : to == Type::kU32 ? Type::kI64
                                      : to;
  return Resize(via, to, ConvertNumber(from, via, vector));
}

}  // namespace docc
