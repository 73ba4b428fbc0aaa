// The part of Simd that computes with integers.

#include <bit>

#include "compiler/codegen/c/simd.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/printer.h"

namespace docc {

using std::string;
using std::to_string;

// The body of a helper that is one instruction, on operands that fill a register.
string Simd::WithInstruction(const string& instruction, Type type) {
  return Fill(
      "$0 r;\n  __asm__(\"$1 %2, %1, %0\" : \"=$2\"(r) : \"$2\"(a), \"$2\"(b));\n  return r;",
      {TypeName(type), instruction, RegisterClass()});
}

// x86 multiplies the low halves of 64-bit lanes. Wider products are put together from those.
string Simd::MultiplyHigh(Type type) {
  if (type == Type::kU16) return WithInstruction("vpmulhuw", type);
  const string pairs = RawVector("unsigned long", Bytes(type));
  const string times = unit_.prelude.Function(
      pairs, "multiply_halves" + to_string(Bytes(type)), Fill("$0 a, $0 b", {pairs}), [&] {
        return Fill(
            "__asm__(\"vpmuludq %2, %1, %0\" : \"=$0\"(a) : \"$0\"(a), \"$0\"(b));\n  return a;",
            {RegisterClass()});
      });
  return Fill(type == Type::kU32
                  ? "$0 x = ($0)a, y = ($0)b;\n"
                    "  return ($2)(($1(x, y) >> 32) | ($1(x >> 32, y >> 32) & ~0xffffffffUL));"
                  : "$0 x = ($0)a, y = ($0)b, left = $1(x >> 32, y) + ($1(x, y) >> 32);\n"
                    "  $0 right = $1(x, y >> 32) + (left & 0xffffffff);\n"
                    "  return ($2)($1(x >> 32, y >> 32) + (left >> 32) + (right >> 32));",
              {pairs, times, TypeName(type)});
}

string Simd::IntegerOperation(const Expr& e, const std::vector<string>& operands) {
  const Type type = e->args[0]->type, bits_type = IntegerOfSize(ByteSize(type), false);
  const int bits = 8 * ByteSize(type);
  const CpuLevel level = unit_.options.machine.level;
  const bool fills_register = level != CpuLevel::kBaseline && Bytes(type) >= 16;
  auto returns = [&](const std::function<string()>& value) {
    return Helper(e, operands, [&] { return "return " + value() + ";"; });
  };
  auto test = [&](const string& comparison) {
    return Resize(bits_type, mask_type_, "((" + TypeName(bits_type) + ")(" + comparison + "))");
  };
  // The comparison is as wide as the operands, which spares two changes of size.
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
      if (fills_register && (bits < 64 || level == CpuLevel::kAvx512)) {
        const string name = Fill(
            "vp$0$1$2", {string(Info(e->op).name), IsUnsigned(type) ? "u" : "s", SizeLetter(type)});
        return Helper(e, operands, [&] { return WithInstruction(name, type); });
      }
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
      if (Interval{0, bits - 1}.Contains(e->args[1]->range))
        return "(" + operands[0] + shift + operands[1] + ")";
      const string emptied =
          e->op == Op::kShl ? Splat(type, "0") : "(" + TypeName(type) + ")(a < 0)";
      return Helper(e, operands, [&] {
        if (bits >= 32) return "return " + choose(count_fits, "a" + shift + count, emptied) + ";";
        // Narrow lanes have no instruction with a count for each. So each bit of it is a step.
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
      return Helper(e, operands, [&] {
        return fills_register ? MultiplyHigh(type) : "return " + LaneByLane(e) + ";";
      });
    case Op::kFloorDiv:
      return Fill("($0 >> $1)",
                  {operands[0], Digits(std::countr_zero<uint64_t>(*AsInt(e->args[1])))});
    case Op::kMod:
      return Fill("($0 & ($1 - 1))", operands);
    default:
      throw InternalError("no vector form of integer " + string(Info(e->op).name));
  }
}

}  // namespace docc
