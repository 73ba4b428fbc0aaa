#include "compiler/ir/shortcuts.h"

#include <algorithm>
#include <cmath>

namespace docc {
namespace {

// The exponents whose formulas round at most three times.
constexpr double kExponents[] = {-3, -2, -1.5, -0.5, 0.5, 1.5, 2.5};

Expr Between(double least, const Expr& x, double most) {
  return And(Le(FloatConst(x->type, least), x), Le(x, FloatConst(x->type, most)));
}

Shortcut Hypotenuse(const Expr& a, const Expr& b) {
  const double limit = a->type == Type::kF64 ? 1e290 : 1e30;
  const Expr square = Add(Mul(a, a), Mul(b, b)), zero = Number(a->type, 0);
  return {Or(Between(1 / limit, square, limit), And(Eq(a, zero), Eq(b, zero))),
          Apply(Op::kSqrt, {square})};
}

Shortcut Power(const Expr& x, double exponent) {
  const double limit = x->type == Type::kF64 ? 1e100 : 1e12, size = std::fabs(exponent);
  const Expr magnitude = Apply(Op::kAbs, {x}), one = Number(x->type, 1);
  const bool whole = size == std::floor(size);
  // Adding zero turns -0.0 into 0.0, as a fractional power does.
  const Expr base = whole ? x : Add(x, Number(x->type, 0));
  Expr value = whole ? one : Apply(Op::kSqrt, {base});
  for (int k = 1; k <= size; ++k) value = Mul(value, base);
  return {Or(Between(1 / limit, magnitude, limit), Eq(x, Number(x->type, 0))),
          exponent < 0 ? Apply(Op::kDiv, {one, value}) : value};
}

// The quotient a / b is rounded, so its integer part may be off by one. A fused multiply-add gives
// the exact remainder, which then has the wrong sign.
Shortcut Division(Op op, const Expr& a, const Expr& b) {
  const Type type = a->type;
  const Expr zero = Number(type, 0), ratio = Apply(Op::kDiv, {a, b});
  const Expr quotient = Apply(op == Op::kFmod ? Op::kTrunc : Op::kFloor, {ratio});
  const Expr rest = Apply(Op::kFma, {Apply(Op::kNeg, {quotient}), b, a});
  // The remainder takes the sign of the dividend for fmod, and of the divisor otherwise.
  const Expr& model = op == Op::kFmod ? a : b;
  const Expr overshot = Lt(Mul(rest, Apply(Op::kCopySign, {Number(type, 1), model})), zero);
  const Expr back = Select(overshot, Apply(Op::kCopySign, {b, model}), zero);
  const double limit = type == Type::kF64 ? 0x1p50 : 0x1p21;
  return {And(Lt(Apply(Op::kAbs, {ratio}), FloatConst(type, limit)),
              Lt(Apply(Op::kAbs, {b}), FloatConst(type, INFINITY))),
          op == Op::kFloorDiv ? Select(overshot, Sub(quotient, Number(type, 1)), quotient)
                              : Apply(Op::kCopySign, {Add(rest, back), model})};
}

}  // namespace

bool IsFloatDivision(const Expr& e) {
  return IsFloat(e->type) && (e->op == Op::kFmod || e->op == Op::kMod || e->op == Op::kFloorDiv);
}

bool HasShortcut(const Expr& e) {
  return e->op == Op::kHypot || IsFloatDivision(e) ||
         (e->op == Op::kPow && IsFloat(e->type) && IsConst(e->args[1]) &&
          std::ranges::count(kExponents, e->args[1]->real));
}

Shortcut ShortcutFor(const Expr& e, const std::vector<Expr>& operands) {
  if (IsFloatDivision(e)) return Division(e->op, operands[0], operands[1]);
  return e->op == Op::kHypot ? Hypotenuse(operands[0], operands[1])
                             : Power(operands[0], e->args[1]->real);
}

}  // namespace docc
