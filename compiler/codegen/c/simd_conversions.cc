// The part of Simd that changes the type of a vector's elements.
//
// gcc takes a vector apart for any conversion that changes its size, so from AVX2 on those are
// written as the instructions that do them at once.

#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/simd.h"

namespace docc {

using std::string;
using std::to_string;

bool Simd::HasConversion(Type from, Type to) const {
  const Machine& machine = unit_.options.machine;
  return machine.level != CpuLevel::kBaseline && lanes_ >= 4 &&
         std::max(Bytes(from), Bytes(to)) <= machine.vector_bytes;
}

// A vector of less than 16 bytes lies in the low part of a register.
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

// `instruction` may start with an immediate operand.
string Simd::ConvertWith(const string& instruction, Type from, Type to, const string& vector) {
  const string source = TypeName(from), result = TypeName(to);
  auto body = [&] {
    return Fill("$0 r;\n  __asm__(\"$1 %1, %0\" : \"=$2\"(r) : \"$2\"($3));\n  return $4;",
                {RawVector("int", std::max(Bytes(to), 16)), instruction, RegisterClass(),
                 InRegister(from, "x"), FromRegister(to, "r")});
  };
  return unit_.prelude.Function(result, result + "_of_" + source, source + " x", body) + "(" +
         vector + ")";
}

// The low `narrow` bytes of each lane of the vectors, side by side in 16 bytes.
//
// AVX2 moves bytes only within each half of a register. So each half puts its low bytes where they
// belong in the result, and clears the others, and then the halves are joined.
string Simd::LowBytes(Type from, int narrow, const std::vector<string>& vectors) {
  const int bytes = std::max(Bytes(from), 16), count = std::ssize(vectors);
  const string chars = RawVector("char", bytes), half = RawVector("int", 16);
  auto shuffled = [&](int k) {
    auto source_of = [&](int place) {
      const int lane = place % 16 / narrow - k * lanes_;
      const int byte = lane * ByteSize(from) + place % narrow;
      return to_string(lane >= 0 && lane < lanes_ && byte / 16 == place / 16 ? byte % 16 : -1);
    };
    return Fill("__builtin_ia32_pshufb$0(($1)$2, ($1){$3})",
                {to_string(8 * bytes), chars, InRegister(from, "x" + to_string(k)),
                 Join(bytes, source_of)});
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

string Simd::StoreTruths(const string& address, const std::vector<string>& masks) {
  return Fill("*($0u*)($1) = ($0)$2 & 1;",
              {Simd(unit_, 16).TypeName(Type::kU8), address, LowBytes(mask_type_, 1, masks)});
}

string Simd::Resize(Type from, Type to, string vector) {
  const CpuLevel level = unit_.options.machine.level;
  const string sizes = SizeLetter(from) + SizeLetter(to);
  if (ByteSize(from) != ByteSize(to) && HasConversion(from, to)) {
    if (ByteSize(from) < ByteSize(to))
      return ConvertWith((IsUnsigned(from) ? "vpmovzx" : "vpmovsx") + sizes, from, to, vector);
    return level == CpuLevel::kAvx512 && Bytes(from) >= 16
               ? ConvertWith("vpmov" + sizes, from, to, vector)
               : "(" + FromRegister(to, LowBytes(from, ByteSize(to), {vector})) + ")";
  }
  // One doubling or halving at a time, which is what gcc has instructions for.
  for (int bytes = ByteSize(from); bytes != ByteSize(to);) {
    bytes = bytes < ByteSize(to) ? bytes * 2 : bytes / 2;
    vector = Fill("__builtin_convertvector($0, $1)",
                  {vector, TypeName(IntegerOfSize(bytes, IsUnsigned(from)))});
  }
  return from == to ? vector : "((" + TypeName(to) + ")" + vector + ")";
}

string Simd::RoundToBrain(const string& vector) {
  const string bits = TypeName(Type::kU32), brain = TypeName(Type::kBF16);
  const string round =
      unit_.prelude.Function(brain, "to_" + brain, TypeName(Type::kF32) + " x", [&] {
        return Fill(
            "$0 m = ($0)x, nan = ($0)(x != x);\n"
            "  m = (nan & 0x7fc0) | (~nan & (m + 0x7fff + (m >> 16 & 1)) >> 16);\n"
            "  return ($1)$2;",
            {bits, brain, Resize(Type::kU32, Type::kU16, "m")});
      });
  return round + "(" + vector + ")";
}

string Simd::WidenHalf(const string& vector) {
  if (HasConversion(Type::kF16, Type::kF32))
    return ConvertWith("vcvtph2ps", Type::kF16, Type::kF32, vector);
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

// Adding a half leaves a subnormal result in the low bits, rounded.
string Simd::RoundToHalf(const string& vector) {
  if (HasConversion(Type::kF32, Type::kF16))
    return ConvertWith("vcvtps2ph $8,", Type::kF32, Type::kF16, vector);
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

// Only AVX-512 converts 64-bit integers. Elsewhere each half of one becomes the low bits of an f64
// whose exponent makes those bits worth what they were. The one addition that rounds comes last.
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
  struct Row {
    Type from, to;
    const char* instruction;
  };
  constexpr Row kRows[] = {{Type::kI32, Type::kF64, "vcvtdq2pd"},
                           {Type::kF32, Type::kF64, "vcvtps2pd"},
                           {Type::kF64, Type::kI32, "vcvttpd2dq"},
                           {Type::kF64, Type::kF32, "vcvtpd2ps"}};
  const CpuLevel level = unit_.options.machine.level;
  for (const Row& row : kRows) {
    if (row.from == from && row.to == to && HasConversion(from, to))
      return ConvertWith(row.instruction, from, to, vector);
  }
  if (!IsFloat(from) && ByteSize(from) == 8 && to == Type::kF64 && level != CpuLevel::kAvx512)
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
    return RoundToBrain(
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
