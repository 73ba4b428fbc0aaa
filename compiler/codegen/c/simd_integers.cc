// The part of Simd that computes with integers.

#include <algorithm>
#include <bit>

#include "compiler/analysis/lanes.h"
#include "compiler/codegen/c/simd.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/printer.h"

namespace docc {

using std::string;
using std::to_string;

// The body of a helper. Without an instruction for it, the high half of a product is put together
// from products of 32-bit parts.
string Simd::MultiplyHigh(const Expr& e) {
  const Type type = e->type;
  if (const isa::Instruction* row = Find(isa::kMulHigh, type))
    return IntoR(*row, type, {"a", "b"}) + "return r;";
  const isa::Instruction* row = Find(isa::kMulLowHalves, Type::kU64, Bytes(type));
  if (!row || ByteSize(type) < 4) return "return " + LaneByLane(e) + ";";
  const string pairs = RawVector("unsigned long", Bytes(type));
  const string times = unit_.prelude.Function(
      pairs, "multiply_halves" + to_string(Bytes(type)), Fill("$0 a, $0 b", {pairs}), [&] {
        return Assembly(row->text, unit_.isa.RegistersOf(*row), "a", {"a", "b"}) + "return a;";
      });
  return Fill(type == Type::kU32
                  ? "$0 x = ($0)a, y = ($0)b;\n"
                    "  return ($2)(($1(x, y) >> 32) | ($1(x >> 32, y >> 32) & ~0xffffffffUL));"
                  : "$0 x = ($0)a, y = ($0)b, left = $1(x >> 32, y) + ($1(x, y) >> 32);\n"
                    "  $0 right = $1(x, y >> 32) + (left & 0xffffffff);\n"
                    "  return ($2)($1(x >> 32, y >> 32) + (left >> 32) + (right >> 32));",
              {pairs, times, TypeName(type)});
}

// The body of a helper. Floats of twice the integers' width give a quotient whose whole part is
// exact. It is computed one register at a time, and then corrected from truncation to the floor.
string Simd::DivideAsFloats(const Expr& e) {
  const Type type = e->type, real = ByteSize(type) == 4 ? Type::kF64 : Type::kF32;
  const int count = std::min(lanes_, unit_.options.target.cpu.vector_bytes / ByteSize(real));
  Simd part(unit_, count);
  // No instruction converts u32 to a float. So subtract 2^31, convert as i32, and add it back.
  const bool is_biased = type == Type::kU32;
  auto to_real = [&](const string& x) {
    if (!is_biased) return part.ConvertNumber(Type::kI32, real, part.Resize(type, Type::kI32, x));
    const string biased = part.Resize(type, Type::kI32, "(" + x + " ^ 1u << 31)");
    return "(" + part.ConvertNumber(Type::kI32, real, biased) + " + 0x1p31)";
  };
  auto quotient = [&](int k) {
    const string at = Fill(".parts[$0]", {to_string(k)});
    const string exact = Fill("($0 / $1)", {to_real("n" + at), to_real("d" + at)});
    return Fill("n$0 = $1;\n  ",
                {at, part.Resize(Type::kI32, type, part.ConvertNumber(real, Type::kI32, exact))});
  };
  // Lanes with a divisor of 0, 1 or -1 divide by 2 instead, and get a * b as their quotient:
  // division by 0 must give 0, and the other two quotients might not fit an i32.
  const string v = TypeName(type);
  string text = Fill(
      "$0 unit = ($0)($3), divisor = (b & ~unit) | (2 & unit);\n"
      "  union { $0 all; $1 parts[$2]; } n = {a}, d = {divisor};\n  ",
      {v, part.TypeName(type), to_string(lanes_ / count),
       IsUnsigned(type) ? "b <= 1" : "(b >= -1) & (b <= 1)"});
  text += Join(lanes_ / count, quotient, "") + v + " q = n.all, r = a - q * divisor;\n  ";
  if (!IsUnsigned(type))
    text += v + " below = (r != 0) & ((r ^ divisor) < 0);\n  q += below, r += divisor & below;\n  ";
  return text + (e->op == Op::kMod ? "return r & ~unit;" : "return (q & ~unit) | (a * b & unit);");
}

string Simd::IntegerOperation(const Expr& e, const std::vector<string>& operands) {
  const Type type = e->args[0]->type, bits_type = BitsOf(type);
  const int bits = 8 * ByteSize(type);
  auto returns = [&](const std::function<string()>& value) {
    return Helper(e, operands, [&] { return "return " + value() + ";"; });
  };
  auto test = [&](const string& comparison) {
    return Resize(bits_type, mask_type_, "((" + TypeName(bits_type) + ")(" + comparison + "))");
  };
  // Blends by the comparison's own lanes. Select would resize them to a mask and back.
  auto choose = [&](const string& comparison, const string& a, const string& b) {
    return Blend(type, "(" + TypeName(bits_type) + ")(" + comparison + ")", a, b);
  };
  const string count_fits = Fill("($0)b < $1", {TypeName(UnsignedLike(type)), to_string(bits)});
  const string count = "(b & " + to_string(bits - 1) + ")";
  switch (e->op) {
    case Op::kAbs:
      return returns([&] { return choose("a < 0", "-a", "a"); });
    case Op::kMin:
    case Op::kMax:
      if (const isa::Instruction* row = Find(e->op == Op::kMin ? isa::kMin : isa::kMax, type))
        return Helper(e, operands, [&] { return IntoR(*row, type, {"a", "b"}) + "return r;"; });
      return returns([&] { return choose(e->op == Op::kMin ? "b < a" : "b > a", "b", "a"); });
    case Op::kPow:
      return Helper(e, operands, [&] {
        return Fill(
            "$0 r = $1;\n"
            "  for ($2 rest = ($2)b; $3; rest >>= 1, a *= a) r = $4;\n  return r;",
            {TypeName(type), Splat(type, "1"), TypeName(UnsignedLike(type)), Any(test("rest != 0")),
             choose("(rest & 1) != 0", "r * a", "r")});
      });
    case Op::kShl:
    case Op::kShr: {
      const string shift = e->op == Op::kShl ? " << " : " >> ";
      if (Interval{0, bits - 1}.Contains(e->args[1]->range) && (bits >= 32 || IsConst(e->args[1])))
        return "(" + operands[0] + shift + operands[1] + ")";
      const string emptied =
          e->op == Op::kShl ? Splat(type, "0") : "(" + TypeName(type) + ")(a < 0)";
      return Helper(e, operands, [&] {
        if (bits >= 32) return "return " + choose(count_fits, "a" + shift + count, emptied) + ";";
        // Few CPUs can shift narrow lanes by a count for each lane. So shift by 1, 2, 4 and so on,
        // in the lanes whose count has that bit.
        string steps;
        for (int step = 1; step < bits; step *= 2) {
          const string by = to_string(step);
          steps += "a = " + choose("(b & " + by + ") != 0", "a" + shift + by, "a") + ";\n  ";
        }
        return steps + "return " + choose(count_fits, "a", emptied) + ";";
      });
    }
    case Op::kAddOverflows:
      return returns([&] { return test("((a ^ (a + b)) & (b ^ (a + b))) < 0"); });
    case Op::kSubOverflows:
      return returns([&] { return test("((a ^ b) & (a ^ (a - b))) < 0"); });
    case Op::kMulHigh:
      return Helper(e, operands, [&] { return MultiplyHigh(e); });
    case Op::kFloorDiv:
    case Op::kMod: {
      const std::optional<int> shift = ShiftFor(e->args[1]);
      if (!shift) return Helper(e, operands, [&] { return DivideAsFloats(e); });
      if (e->op == Op::kMod) return Fill("($0 & ($1 - 1))", operands);
      return Fill("($0 >> $1)", {operands[0], Digits(*shift)});
    }
    default:
      throw InternalError("no vector form of integer " + string(Info(e->op).name));
  }
}

}  // namespace docc
