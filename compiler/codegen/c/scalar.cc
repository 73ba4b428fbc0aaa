#include "compiler/codegen/c/scalar.h"

#include <bit>
#include <cmath>

#include "compiler/analysis/lanes.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/printer.h"
#include "compiler/ir/shortcuts.h"
#include "kernels/common/formats.h"

namespace docc {
namespace {

using std::string;

// In these helper bodies the operands are a and b, and $0 is their type. $2 and $1 are the prefix
// and suffix of a library function, as in __builtin_fmodf.
constexpr std::string_view kRealMod = R"($0 r = $2fmod$1(a, b);
  return r == 0 ? $2copysign$1(($0)0, b) : (r < 0) != (b < 0) ? r + b : r;)";

constexpr std::string_view kRealFloorDiv = R"(if (b == 0) return a / b;
  $0 r = $2fmod$1(a, b);
  $0 q = (a - r) / b - (r != 0 && (r < 0) != (b < 0));
  if (q == 0) return $2copysign$1(($0)0, a / b);
  $0 whole = $2floor$1(q);
  return q - whole > 0.5 ? whole + 1 : whole;)";

constexpr std::string_view kIntegerPow = R"(u64 result = 1, base = a;
  for (u64 rest = b; rest; rest >>= 1, base *= base) result *= rest & 1 ? base : 1;
  return result;)";

constexpr std::string_view kFromHalf = R"(u32 rest = h & 0x7fff;
  union { u32 bits; f32 value; } wide = {(rest << 13) + (rest >= 0x7c00 ? 0x70000000 : 0x38000000)};
  f32 magnitude = rest < 0x400 ? rest * 0x1p-24f : wide.value;
  return h >> 15 ? -magnitude : magnitude;)";

constexpr std::string_view kToHalf = R"(union { f64 value; u64 bits; } m = {x};
  u16 sign = m.bits >> 48 & 0x8000;
  m.bits &= ~0UL >> 1;
  if (!(m.value < 65520)) return sign | (x != x ? 0x7e00 : 0x7c00);
  if (m.value < 0x1p-14) return sign | (u16)(m.value * 0x1p24 + 0x1p52 - 0x1p52);
  return sign | (((m.bits + 0x1ffffffffff + (m.bits >> 42 & 1)) >> 42) - (1008 << 10));)";

constexpr std::string_view kFromBf16 = R"(union { u32 bits; f32 value; } wide = {(u32)h << 16};
  return wide.value;)";

constexpr std::string_view kToBf16 =
    "union { f32 value; u32 bits; } m = {x};\n"
    "  return x != x ? " DOCC_QUOTE(DOCC_BF16_NAN) " : " DOCC_QUOTE(DOCC_BF16_OF(m.bits)) ";";

// Conversions for GPUs. Out of range these give the CPU's result, where a GPU would saturate.
constexpr std::string_view kToI32 = "return x > -0x1p31 && x < 0x1p31 ? (i32)x : (i32)(1u << 31);";
constexpr std::string_view kToI64 = "return fabs(x) < 0x1p63 ? (i64)x : (i64)(1UL << 63);";
constexpr std::string_view kToU64 =
    "return x >= 0x1p64 ? 0 : x >= 0 ? (u64)x : x > -0x1p63 ? (u64)(i64)x : 1UL << 63;";

// NVRTC has no builtin that tells of an overflow.
std::string_view OverflowTest(Op op, Type type) {
  if (ByteSize(type) < 8) {
    return op == Op::kAddOverflows   ? "return (i64)a + b != ($0)((i64)a + b);"
           : op == Op::kSubOverflows ? "return (i64)a - b != ($0)((i64)a - b);"
                                     : "return (u64)a * b != (u64)($0)((u64)a * b);";
  }
  if (IsUnsigned(type)) {
    return op == Op::kAddOverflows   ? "return a + b < a;"
           : op == Op::kSubOverflows ? "return a < b;"
                                     : "return __umul64hi(a, b) != 0;";
  }
  return op == Op::kAddOverflows   ? "return (i64)((((u64)a + b) ^ a) & (((u64)a + b) ^ b)) < 0;"
         : op == Op::kSubOverflows ? "return (i64)((((u64)a - b) ^ a) & (a ^ b)) < 0;"
                                   : "return __mul64hi(a, b) != (i64)((u64)a * b) >> 63;";
}

// Knuth's TwoSum: adds x to `high`, and the exact rounding error to `low`. After an infinity `low`
// is NaN, and loads ignore it.
constexpr std::string_view kTwoSum = R"(f64 total = *high + x, part = total - *high;
  *low += (*high - (total - part)) + (x - part);
  *high = total;)";

}  // namespace

string ElementType(Type type) {
  return type == Type::kBool ? "u8" : type == Type::kIndex ? "i64" : string(Name(type));
}

string ValueType(Type type) { return type == Type::kBool ? "_Bool" : ElementType(type); }

std::string_view InfixOperator(Op op) {
  constexpr std::pair<Op, std::string_view> kOperators[] = {
      {Op::kAdd, "+"}, {Op::kSum, "+"}, {Op::kSub, "-"}, {Op::kMul, "*"},
      {Op::kDiv, "/"}, {Op::kAnd, "&"}, {Op::kOr, "|"},  {Op::kXor, "^"},
      {Op::kEq, "=="}, {Op::kNe, "!="}, {Op::kLt, "<"},  {Op::kLe, "<="},
  };
  for (const auto& [each, symbol] : kOperators) {
    if (each == op) return symbol;
  }
  return "";
}

string ShortcutName(const Expr& e) {
  if (e->op != Op::kPow || !HasShortcut(e)) return "";
  const int halves = static_cast<int>(2 * e->args[1]->real);
  return (halves < 0 ? "_minus" : "_") + std::to_string(std::abs(halves)) + "halves";
}

string ScalarText::operator()(const Expr& e) const {
  if (IsConst(e)) return Literal(e);
  if (e->var) return unit_.names(e->var);
  if (e->buffer) {
    const string element = Accessed("GET", e->buffer, e->args);
    if (e->type == Type::kBool && e->buffer->rank) return "(" + element + " != 0)";
    if (!unit_.compensated.contains(e->buffer)) return element;
    return Fill("($0low == $0low ? $0 + $0low : $0)", {element});
  }
  std::vector<string> operands;
  for (const Expr& arg : e->args) operands.push_back((*this)(arg));
  return Operation(e, operands);
}

string ScalarText::Element(const Buffer& buffer, const std::vector<Expr>& indices) const {
  const string name = unit_.names(buffer);
  return buffer->rank ? name + "[" + (*this)(unit_.layouts.Offset(buffer, indices)) + "]" : name;
}

string ScalarText::Accessed(const char* macro, const Buffer& buffer,
                            const std::vector<Expr>& indices) const {
  const bool is_marked =
      unit_.options.on_device && buffer->rank && !unit_.thread_arrays.contains(buffer);
  return is_marked ? Fill("$0($1)", {macro, Element(buffer, indices)}) : Element(buffer, indices);
}

string ScalarText::Builtin() const { return unit_.options.on_device ? "" : "__builtin_"; }

string ScalarText::FromWord(Type type, const string& word) const {
  return IsFloat(type) ? Convert(Type::kF64, type, word + ".f")
                       : Convert(Type::kI64, type, word + ".i");
}

string ScalarText::Declaration(const Buffer& scalar) const {
  return Fill(unit_.compensated.contains(scalar) ? "$0 $1 = 0, $1low = 0;" : "$0 $1 = 0;",
              {ValueType(scalar->type), unit_.names(scalar)});
}

string ScalarText::Statement(const Store& store) const {
  const string target = Accessed("PUT", store.buffer, store.indices);
  if (store.reduce == Op::kSum) {
    // An f64 total is accurate enough for f32 terms without compensation.
    if (store.value->type == Type::kF32) return target + " += " + (*this)(store.value) + ";";
    const string add = unit_.prelude.Function("void", "add_exactly", "f64* high, f64* low, f64 x",
                                              [] { return string(kTwoSum); });
    return Fill("$0(&$1, &$1low, $2);", {add, target, (*this)(store.value)});
  }
  const Expr value =
      Combined(store, Load(store.buffer, store.indices), unit_.options.fuse_multiply_add);
  return Fill(unit_.compensated.contains(store.buffer) ? "$0 = $1, $0low = 0;" : "$0 = $1;",
              {target, (*this)(value)});
}

string ScalarText::Literal(const Expr& e) const {
  if (IsHalf(e->type)) {
    return Convert(Type::kF64, e->type, Literal(Real(e->real)));
  }
  string text;
  if (IsFloat(e->type) && unit_.options.on_device && !std::isfinite(e->real)) {
    const string from_bits = unit_.prelude.Function("f32", "from_bits", "u32 bits", [] {
      return "union { u32 bits; f32 value; } both = {bits};\n  return both.value;";
    });
    const uint32_t bits = std::bit_cast<uint32_t>(static_cast<float>(e->real));
    return Fill("(($0)$1($2u))", {ValueType(e->type), from_bits, Digits(bits)});
  } else if (IsFloat(e->type)) {
    const string suffix = e->type == Type::kF32 ? "f" : "";
    text = std::signbit(e->real) ? "-" : "";
    text += std::isnan(e->real)   ? "__builtin_nan" + suffix + "(\"\")"
            : std::isinf(e->real) ? "__builtin_inf" + suffix + "()"
                                  : Digits(std::fabs(e->real), e->type) + suffix;
  } else if (e->range.lo == FullRange(Type::kI64).lo) {
    text = "-9223372036854775807L - 1";
  } else if (ByteSize(e->type) == 8) {
    text = Digits(e->range.lo) + (IsUnsigned(e->type) ? "UL" : "L");
  } else {
    return "(" + ValueType(e->type) + ")" + Digits(e->range.lo);
  }
  return text[0] == '-' ? "(" + text + ")" : text;
}

string ScalarText::Convert(Type from, Type to, const string& operand) const {
  Prelude& prelude = unit_.prelude;
  auto call = [&](const char* result, const char* name, const char* parameter,
                  std::string_view body) {
    return prelude.Function(result, name, parameter, [&] { return string(body); }) + "(" + operand +
           ")";
  };
  if (from == Type::kF16)
    return Convert(Type::kF32, to, call("f32", "from_half", "f16 h", kFromHalf));
  if (from == Type::kBF16)
    return Convert(Type::kF32, to, call("f32", "f32_of_bf16", "bf16 h", kFromBf16));
  if (to == Type::kF16) return call("f16", "to_half", "f64 x", kToHalf);
  if (to == Type::kBF16) return call("bf16", "bf16_of_f32", "f32 x", kToBf16);
  // A table look-up, as the C compiler would turn a cast into an often mispredicted branch.
  if (from == Type::kBool && IsFloat(to) && !unit_.options.on_device) {
    const string t = ValueType(to);
    return call(t.c_str(), (t + "_of_bool").c_str(), "_Bool x",
                "static const " + t + " values[] = {0, 1};\n  return values[x];");
  }
  // Out of range, the result is that of the machine's signed conversion, as in NumPy.
  if (IsFloat(from) && IsInteger(to) && unit_.options.on_device) {
    const string whole = to == Type::kU64 ? call("u64", "to_u64", "f64 x", kToU64)
                         : ByteSize(to) == 8 || to == Type::kU32
                             ? call("i64", "to_i64", "f64 x", kToI64)
                             : call("i32", "to_i32", "f64 x", kToI32);
    return "((" + ValueType(to) + ")" + whole + ")";
  }
  if (IsFloat(from) && to == Type::kU64)
    return call("u64", "to_u64", "f64 x", "return x >= 0 ? (u64)x : (u64)(i64)x;");
  const string via = !IsFloat(from) || IsFloat(to) ? ""
                     : ByteSize(to) < 4            ? "(i32)"
                     : to == Type::kU32            ? "(i64)"
                                                   : "";
  return "((" + ValueType(to) + ")" + via + operand + ")";
}

string ScalarText::Helper(const Expr& e, const std::vector<string>& operands,
                          std::string_view body) const {
  const Type type = e->args[0]->type;
  const string t = ValueType(type);
  const string name = unit_.prelude.Function(
      ValueType(e->type), string(Info(e->op).name) + "_" + t,
      Fill(operands.size() == 1 ? "$0 a" : "$0 a, $0 b", {t}),
      [&] { return Fill(body, {t, type == Type::kF32 ? "f" : "", Builtin()}); });
  return name + "(" + Join(operands) + ")";
}

string ScalarText::Operation(const Expr& e, const std::vector<string>& operands) const {
  if (e->op == Op::kCast) return Convert(e->args[0]->type, e->type, operands[0]);
  if (e->op == Op::kSelect) return Fill("($0 ? $1 : $2)", operands);
  // NVRTC has no option that makes signed integers wrap.
  const bool may_wrap =
      e->op == Op::kAdd || e->op == Op::kSub || e->op == Op::kMul || e->op == Op::kNeg;
  if (unit_.options.on_device && may_wrap && IsInteger(e->type) && e->type != Type::kIndex) {
    const bool negates = e->op == Op::kNeg;
    return Fill(
        "(($0)(($1)$2 $3 ($1)$4))",
        {ValueType(e->type), ByteSize(e->type) == 8 ? "u64" : "u32", negates ? "0" : operands[0],
         string(InfixOperator(negates ? Op::kSub : e->op)), operands.back()});
  }
  string text;
  if (const std::string_view symbol = InfixOperator(e->op); !symbol.empty()) {
    text = Fill("($0 $2 $1)", {operands[0], operands[1], string(symbol)});
  } else if (e->op == Op::kNeg || e->op == Op::kNot) {
    text = (e->op == Op::kNeg ? "(-" : e->type == Type::kBool ? "(!" : "(~") + operands[0] + ")";
  } else {
    text = IsFloat(e->type) ? RealOperation(e, operands) : IntegerOperation(e, operands);
  }
  // C promotes narrower integers to int, so the result is cast back.
  return IsInteger(e->type) && ByteSize(e->type) < 4 ? "((" + ValueType(e->type) + ")" + text + ")"
                                                     : text;
}

string ScalarText::IntegerOperation(const Expr& e, const std::vector<string>& operands) const {
  const Expr &a = e->args[0], &b = e->args.back();
  const bool is_signed = !IsUnsigned(a->type);
  auto helper = [&](std::string_view body) { return Helper(e, operands, body); };
  if (unit_.options.on_device && e->op >= Op::kAddOverflows && e->op <= Op::kMulOverflows)
    return helper(OverflowTest(e->op, a->type));
  switch (e->op) {
    case Op::kAbs:
      return helper("return a < 0 ? 0 - (u64)a : a;");
    case Op::kMin:
      return helper("return b < a ? b : a;");
    case Op::kMax:
      return helper("return b > a ? b : a;");
    case Op::kPow:
      return helper(kIntegerPow);
    case Op::kShl:
      return helper("return (u64)b < 8 * sizeof a ? (u64)a << b : 0;");
    case Op::kShr:
      return helper("return (u64)b < 8 * sizeof a ? a >> b : -(a < 0);");
    case Op::kAddOverflows:
      return helper("return __builtin_add_overflow(a, b, &a);");
    case Op::kSubOverflows:
      return helper("return __builtin_sub_overflow(a, b, &a);");
    case Op::kMulOverflows:
      return helper("return __builtin_mul_overflow(a, b, &a);");
    case Op::kMulHigh:
      return helper(ByteSize(a->type) == 8 ? "return (unsigned __int128)a * b >> 64;"
                                           : "return (u64)a * b >> 8 * sizeof a;");
    case Op::kBitLength:
      return helper("return a ? 64 - __builtin_clzll(a) : 0;");
    case Op::kMultiplier:
      return helper(
          "unsigned __int128 power = (unsigned __int128)1 << (a > 1 ? 64 - __builtin_clzll(a - 1) "
          ": 0);\n"
          "  return ((power - a) << 8 * sizeof a) / a + 1;");
    case Op::kFloorDiv:
    case Op::kMod: {
      const bool quotient = e->op == Op::kFloorDiv;
      if (const std::optional<int> shift = ShiftFor(b)) {
        return quotient ? Fill("($0 >> $1)", {operands[0], Digits(*shift)})
                        : Fill("($0 & ($1 - 1))", operands);
      }
      if (a->range.lo >= 0 && b->range.lo > 0)
        return Fill(quotient ? "($0 / $1)" : "($0 % $1)", operands);
      if (!is_signed) return helper(quotient ? "return b ? a / b : 0;" : "return b ? a % b : 0;");
      return helper(quotient ? "if (b == 0 || b == -1) return (u64)a * b;\n"
                               "  return a / b - (a % b != 0 && (a ^ b) < 0);"
                             : "if (b == 0 || b == -1) return 0;\n"
                               "  $0 r = a % b;\n  return r != 0 && (r ^ b) < 0 ? r + b : r;");
    }
    default:
      throw InternalError("no C for integer " + string(Info(e->op).name));
  }
}

string ScalarText::RealOperation(const Expr& e, const std::vector<string>& operands) const {
  auto helper = [&](std::string_view body) { return Helper(e, operands, body); };
  switch (e->op) {
    case Op::kMin:
      return helper("$0 least = a < b ? a : b;\n  return a != a ? a : least;");
    case Op::kMax:
      return helper("$0 most = a > b ? a : b;\n  return a != a ? a : most;");
    case Op::kPickMin:
      return helper("return b < a ? b : a;");
    case Op::kPickMax:
      return helper("return b > a ? b : a;");
    case Op::kMantissa:
      return helper("int exponent;\n  return $2frexp$1(a, &exponent);");
    case Op::kExponent:
      return helper(
          "int exponent;\n  $2frexp$1(a, &exponent);\n  return a - a == 0 ? exponent : 0;");
    default:
      if (const auto text = library_ ? library_(e, operands) : std::nullopt) return *text;
      return HasShortcut(e) ? WithShortcut(e, operands) : LibraryCall(e, operands);
  }
}

string ScalarText::LibraryCall(const Expr& e, const std::vector<string>& operands) const {
  if (e->op == Op::kMod) return Helper(e, operands, kRealMod);
  if (e->op == Op::kFloorDiv) return Helper(e, operands, kRealFloorDiv);
  const bool is_intrinsic = unit_.options.on_device && unit_.options.approximate_math &&
                            e->type == Type::kF32 && (e->op == Op::kExp || e->op == Op::kLog);
  return Fill("$3$0$1($2)",
              {e->op == Op::kAbs ? "fabs" : string(Info(e->op).name),
               e->type == Type::kF32 ? "f" : "", Join(operands), is_intrinsic ? "__" : Builtin()});
}

string ScalarText::WithShortcut(const Expr& e, const std::vector<string>& operands) const {
  const string type = ValueType(e->type);
  const Var a = MakeVar("a", e->type), b = MakeVar("b", e->type);
  const string x = unit_.names(a), y = unit_.names(b);
  const string name = "quick_" + string(Info(e->op).name) + ShortcutName(e) + "_" + type;
  return unit_.prelude.Function(type, name, Fill("$0 $1, $0 $2", {type, x, y}),
                                [&] {
                                  const Shortcut shortcut = ShortcutFor(e, {Ref(a), Ref(b)});
                                  return Fill("return unlikely(!$0) ? $1 : $2;",
                                              {(*this)(shortcut.applies), LibraryCall(e, {x, y}),
                                               (*this)(shortcut.value)});
                                }) +
         "(" + Join(operands) + ")";
}

}  // namespace docc
