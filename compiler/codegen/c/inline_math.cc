#include "compiler/codegen/c/inline_math.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "compiler/ir/printer.h"
#include "compiler/ir/shortcuts.h"

namespace docc {
namespace {

using std::string;

// Coefficients of Chebyshev interpolants, highest power first. `rough_` is for approximate math.
struct Series {
  std::vector<double> f64, rough_f64, f32, rough_f32;
};

// (exp(r) - 1 - r) / r^2, for |r| <= log(2) / 2
const Series kExp{
    {2.09147553258932e-09, 2.5105312729622103e-08, 2.755727347871858e-07, 2.755725517000089e-06,
     2.480158732567746e-05, 0.0001984126987500228, 0.0013888888888883711, 0.008333333333326084,
     0.04166666666666667, 0.1666666666666667, 0.5},
    {0.00019891080463998843, 0.0013933730715792083, 0.008333310844647862, 0.04166646419740569,
     0.16666666681704215, 0.500000001353873},
    {0.001392625, 0.008363233, 0.041666552, 0.16666576, 0.5},
    {0.041792236, 0.16742049, 0.5}};
// (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= (sqrt(2) - 1) / (sqrt(2) + 1)
const Series kLog{
    {0.14617807153417325, 0.15331611722055008, 0.1818289243253687, 0.22222211089379496,
     0.28571428626253836, 0.3999999999989889, 0.666666666666667},
    {0.23331614471843498, 0.28550778633191964, 0.4000012221181065, 0.6666666655404201},
    {0.29580986, 0.3998876, 0.66666687},
    {0.40859145, 0.6666349}};
// (sin(r) / r - 1) / r^2 and (cos(r) - 1) / r^2 in r^2, for |r| <= pi / 4
const Series kSin{
    {1.5916726193889336e-10, -2.5051112272573243e-08, 2.755731600817155e-06, -0.0001984126983657571,
     0.008333333333330827, -0.16666666666666666},
    {2.7246868722877944e-06, -0.00019840063040804117, 0.00833333183062943, -0.16666666663741367},
    {-0.00019585373, 0.008332737, -0.16666664},
    {0.00821065, -0.16665712}};
const Series kCos{
    {-1.1366975624675068e-11, 2.0875869296436163e-09, -2.7557315455750886e-07,
     2.4801587293373488e-05, -0.0013888888888880361, 0.04166666666666664, -0.5},
    {2.4460432189909786e-05, -0.0013887563142430629, 0.041666650160548456, -0.49999999967868436},
    {2.4460433e-05, -0.0013887563, 0.04166665, -0.5},
    {-0.0013658907, 0.041661307, -0.49999982}};

struct Format {
  Type bits;
  int fraction_bits;
  int bias;
  // Outside this range of operands, exp is zero or infinite.
  double least_exponent, greatest_exponent;
  // Up to this angle, range reduction by `half_pi` (pi / 2 in three parts) keeps full accuracy.
  double greatest_angle;
  std::array<double, 2> ln2;
  std::array<double, 3> half_pi;
};

constexpr Format kF64{Type::kU64,
                      52,
                      1023,
                      -746,
                      710,
                      1e9,
                      {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
                      {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};
constexpr Format kF32{Type::kU32,
                      23,
                      127,
                      -104,
                      89,
                      3e4,
                      {0x1.62e43p-1, -0x1.05c61p-29},
                      {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50}};

// Builds a formula as C statements. Each string is a vector: a C variable's name, or a constant.
class Writer {
 public:
  Writer(Type type, Simd& simd, bool approximate)
      : type_(type),
        format_(type == Type::kF64 ? kF64 : kF32),
        simd_(simd),
        approximate_(approximate) {}

  InlineFormula Result(const string& value) { return {statements_, value, applies_}; }

  // exp(x) = 2^n exp(r). 2^n is split into two factors that are both normal numbers, so the
  // multiplication overflows and underflows correctly with no test.
  string Exp(const string& a) {
    const string x = Do(Op::kPickMin, {Do(Op::kPickMax, {a, K(format_.least_exponent)}),
                                       K(format_.greatest_exponent)});
    const auto [n, r] = ReduceByLn2(x, 2 * format_.bias);
    const string half = Bits("$0 >> 1", {n});
    const string near_one = Do(Op::kFma, {Do(Op::kFma, {Polynomial(kExp, r), r, K(1)}), r, K(1)});
    return Real("$0 * $1 * $2",
                {near_one, PowerOfTwo(half), PowerOfTwo(Bits("$0 - $1", {n, half}))});
  }

  // tanh(x) = m / (m + 2), where m = exp(2x) - 1
  string Tanh(const string& a) {
    const string size = Do(Op::kPickMin, {Do(Op::kAbs, {a}), K(20)});
    const auto [n, r] = ReduceByLn2(Real("$0 + $0", {size}), format_.bias);
    const string scale = PowerOfTwo(n),
                 small = Do(Op::kFma, {Polynomial(kExp, r), Real("$0 * $0", {r}), r});
    const string m = Do(Op::kFma, {scale, small, Real("$0 - $1", {scale, K(1)})});
    return Do(Op::kCopySign, {Real("$0 / ($0 + $1)", {m, K(2)}), a});
  }

  // With x = 2^n (1 + f) and s = f / (2 + f), log(1 + f) = 2 atanh(s).
  string Log(const string& a) {
    Require(Op::kLe, K(std::ldexp(1, 1 - format_.bias)), a);
    Require(Op::kLt, a, K(INFINITY));
    const string root = AsBits(K(std::sqrt(0.5))), whole = K(std::ldexp(1, format_.fraction_bits));
    const string moved = Bits("$0 + ($1 - $2)", {AsBits(a), AsBits(K(1)), root});
    const string exponent = Bits("$0 >> $1", {moved, Digits(format_.fraction_bits)});
    const string n = Real("$0 - ($1 + $2)", {AsReal(Bits("$0 | $1", {exponent, AsBits(whole)})),
                                             whole, K(format_.bias)});
    const string fraction =
        Bits("$0 - ($1 << $2) + $3", {moved, exponent, Digits(format_.fraction_bits), root});
    const string f = Real("$0 - $1", {AsReal(fraction), K(1)});
    const string s = Real("$0 / ($0 + $1)", {f, K(2)}), z = Real("$0 * $0", {s});
    const string rest = Do(Op::kFma, {s, Do(Op::kFma, {z, Polynomial(kLog, z), "-" + f}), f});
    return Do(Op::kFma, {n, K(format_.ln2[0]), Do(Op::kFma, {n, K(format_.ln2[1]), rest})});
  }

  // log(u) with u = 1 + x, plus a term that corrects for the rounding error of u.
  string Log1p(const string& x) {
    approximate_ = false;
    const string u = Real("$0 + $1", {x, K(1)});
    return Do(Op::kCopySign, {Real("$0 + ($1 - ($2 - $3)) / $2", {Log(u), x, u, K(1)}), x});
  }

  // asinh(x) = log1p(x + x^2 / (1 + sqrt(1 + x^2))), which has no cancellation for a positive x.
  string Asinh(const string& a) {
    const string x = Do(Op::kAbs, {a});
    Require(Op::kLe, x, K(std::ldexp(1, format_.bias / 2)));
    const string root = Do(Op::kSqrt, {Do(Op::kFma, {x, x, K(1)})});
    const string ratio = Real("$0 / ($1 + $2)", {x, root, K(1)});
    return Do(Op::kCopySign, {Log1p(Do(Op::kFma, {x, ratio, x})), a});
  }

  // acosh(1 + t) = log1p(t + sqrt(t^2 + 2t))
  string Acosh(const string& a) {
    Require(Op::kLe, K(1), a);
    const string t = Real("$0 - $1", {a, K(1)});
    const string root = Do(Op::kSqrt, {Do(Op::kFma, {t, t, Real("$0 + $0", {t})})});
    return Log1p(Real("$0 + $1", {t, root}));
  }

  // cos(x) = sin(x + pi / 2), so the cosine only adds one to the quadrant.
  string Sine(const string& a, bool cosine) {
    string r = Do(Op::kAbs, {a});
    Require(Op::kLe, r, K(format_.greatest_angle));
    const string sign = cosine ? "0" : Bits("$0 ^ $1", {AsBits(a), AsBits(r)});
    const auto [quarters, n] = Round(r, 2 / std::numbers::pi, cosine);
    for (const double part : format_.half_pi) r = Do(Op::kFma, {n, K(-part), r});
    const string z = Real("$0 * $0", {r}), odd = Bits("-($0 & 1)", {quarters});
    auto choose = [&](const string& if_odd, const string& if_even) {
      return AsReal(Bits("($0 & $1) | (~$0 & $2)", {odd, AsBits(if_odd), AsBits(if_even)}));
    };
    const string first = choose(K(1), r), series = choose(Polynomial(kCos, z), Polynomial(kSin, z));
    const string value = Do(Op::kFma, {Real("$0 * $1", {first, z}), series, first});
    return AsReal(Bits("$0 ^ (($1 & 2) << $2) ^ $3",
                       {AsBits(value), quarters, Digits(8 * ByteSize(type_) - 2), sign}));
  }

  // a^b = exp(b log(a)). `b` magnifies the logarithm's error, so that uses the accurate series.
  string RoughPower(const string& a, const string& b) {
    approximate_ = false;
    const string exponent = Real("$0 * $1", {b, Log(a)});
    approximate_ = true;
    Require(Op::kLt, Do(Op::kAbs, {exponent}), K(format_.greatest_exponent - 9));
    return Exp(exponent);
  }

  // A subnormal number is first scaled up to a normal one, whose exponent field is meaningful.
  string Frexp(const string& a, bool wants_exponent) {
    const string size = Do(Op::kAbs, {a}), shift = Digits(format_.fraction_bits);
    const string tiny = Do(Op::kLt, {size, K(std::ldexp(1, 1 - format_.bias))});
    const string whole = K(std::ldexp(1, format_.fraction_bits));
    const string normal = AsBits(Name(type_, simd_.Select(type_, tiny, "a * " + whole, a)));
    const string field = AsBits(K(INFINITY));
    const string ordinary = Do(Op::kLt, {K(0), size}) + " & " + Do(Op::kLt, {size, K(INFINITY)});
    auto unless_special = [&](const string& value, const string& otherwise) {
      return Name(type_, simd_.Select(type_, "(" + ordinary + ")", value, otherwise));
    };
    if (!wants_exponent)
      return unless_special(AsReal(Bits("($0 & ~$1) | $2", {normal, field, AsBits(K(0.5))})), a);
    const string biased =
        AsReal(Bits("($0 & $1) >> $2 | $3", {normal, field, shift, AsBits(whole)}));
    const string bias =
        Name(type_, simd_.Select(type_, tiny, K(format_.bias - 1 + format_.fraction_bits),
                                 K(format_.bias - 1)));
    return unless_special(Real("$0 - $1 - $2", {biased, whole, bias}), K(0));
  }

  string ByShortcut(const Expr& e) {
    const Expr a = Ref(MakeVar("a", type_)), b = Ref(MakeVar("b", type_));
    const Shortcut shortcut = ShortcutFor(e, {a, b});
    applies_ = Evaluate(shortcut.applies);
    return Evaluate(shortcut.value);
  }

 private:
  string Name(Type type, const string& value) {
    const string name = "t" + std::to_string(count_++);
    statements_ += Fill("$0 $1 = $2;\n  ", {simd_.TypeName(type), name, value});
    return name;
  }
  string Real(std::string_view pattern, const std::vector<string>& parts) {
    return Name(type_, Fill(pattern, parts));
  }
  string Bits(std::string_view pattern, const std::vector<string>& parts) {
    return Name(format_.bits, Fill(pattern, parts));
  }
  string AsBits(const string& x) { return "(" + simd_.TypeName(format_.bits) + ")" + x; }
  string AsReal(const string& x) { return "(" + simd_.TypeName(type_) + ")" + x; }
  string K(double value) {
    return simd_.Splat(type_, std::isinf(value) ? "__builtin_inf()" : Digits(value, Type::kF64));
  }

  string Do(Op op, const std::vector<string>& operands) {
    std::vector<Expr> unknown;
    while (unknown.size() < operands.size()) unknown.push_back(Ref(MakeVar("", type_)));
    const Expr e = Apply(op, unknown);
    return Name(e->type, simd_.Operation(e, operands));
  }

  string Evaluate(const Expr& e) {
    if (e->var) return e->var->name;
    if (IsConst(e)) return K(e->real);
    std::vector<string> operands;
    for (const Expr& arg : e->args) operands.push_back(Evaluate(arg));
    return Name(e->type, simd_.Operation(e, operands));
  }

  void Require(Op comparison, const string& a, const string& b) {
    const string holds = Do(comparison, {a, b});
    applies_ = applies_.empty() ? holds : Name(Type::kBool, applies_ + " & " + holds);
  }

  string Polynomial(const Series& series, const string& x) {
    const auto& coefficients = type_ == Type::kF64 ? (approximate_ ? series.rough_f64 : series.f64)
                                                   : (approximate_ ? series.rough_f32 : series.f32);
    string sum;
    for (const double c : coefficients) sum = sum.empty() ? K(c) : Do(Op::kFma, {sum, x, K(c)});
    return sum;
  }

  // Rounds x * factor to an integer n. Returns n + offset in the low bits of an integer vector, and
  // n as a float.
  std::pair<string, string> Round(const string& x, double factor, int offset) {
    const string shift = K(std::ldexp(1.5, format_.fraction_bits) + offset);
    const string shifted = Do(Op::kFma, {x, K(factor), shift});
    return {AsBits(shifted), Real("$0 - $1", {shifted, shift})};
  }

  // Splits x into n log(2) + r. Returns n + offset in the low bits of an integer vector, and r.
  std::pair<string, string> ReduceByLn2(string x, int offset) {
    const auto [bits, n] = Round(x, std::numbers::log2e, offset);
    for (const double part : format_.ln2) x = Do(Op::kFma, {n, K(-part), x});
    return {bits, x};
  }

  string PowerOfTwo(const string& biased) {
    return AsReal(Bits("$0 << $1", {biased, Digits(format_.fraction_bits)}));
  }

  Type type_;
  const Format& format_;
  Simd& simd_;
  bool approximate_;
  string statements_, applies_;
  int count_ = 0;
};

}  // namespace

std::optional<InlineFormula> FindInlineFormula(const Expr& e, Simd& simd, bool approximate) {
  Writer out(e->type, simd, approximate);
  if (HasShortcut(e)) return out.Result(out.ByShortcut(e));
  switch (e->op) {
    case Op::kExp:
      return out.Result(out.Exp("a"));
    case Op::kTanh:
      return out.Result(out.Tanh("a"));
    case Op::kLog:
      return out.Result(out.Log("a"));
    case Op::kLog1p:
      return out.Result(out.Log1p("a"));
    case Op::kAsinh:
      return out.Result(out.Asinh("a"));
    case Op::kAcosh:
      return out.Result(out.Acosh("a"));
    case Op::kSin:
    case Op::kCos:
      return out.Result(out.Sine("a", e->op == Op::kCos));
    case Op::kMantissa:
    case Op::kExponent:
      return out.Result(out.Frexp("a", e->op == Op::kExponent));
    case Op::kPow:
      return approximate ? std::optional(out.Result(out.RoughPower("a", "b"))) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace docc
