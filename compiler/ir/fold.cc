#include "compiler/ir/fold.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/interval.h"

namespace docc {
namespace {

Expr FoldIntegerConstants(Op op, Type type, Wide a, Wide b) {
  switch (op) {
    case Op::kNeg:
      return IntConst(type, -a);
    case Op::kAbs:
      return IntConst(type, a < 0 ? -a : a);
    case Op::kNot:
      return IntConst(type, ~a);
    case Op::kAdd:
      return IntConst(type, a + b);
    case Op::kSub:
      return IntConst(type, a - b);
    case Op::kMul:
      return IntConst(type, static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
    case Op::kFloorDiv:
      return IntConst(type, b == 0 ? 0 : FloorDivide(a, b));
    case Op::kMod:
      return IntConst(type, b == 0 ? 0 : a - b * FloorDivide(a, b));
    case Op::kAnd:
      return IntConst(type, a & b);
    case Op::kOr:
      return IntConst(type, a | b);
    case Op::kXor:
      return IntConst(type, a ^ b);
    default:
      return nullptr;
  }
}

// One f64 operation rounded to f32 equals the f32 operation, so both types fold in double.
Expr FoldRealConstants(Op op, Type type, double a, double b) {
  switch (op) {
    case Op::kNeg:
      return FloatConst(type, -a);
    case Op::kAbs:
      return FloatConst(type, std::fabs(a));
    case Op::kAdd:
      return FloatConst(type, a + b);
    case Op::kSub:
      return FloatConst(type, a - b);
    case Op::kMul:
      return FloatConst(type, a * b);
    case Op::kDiv:
      return FloatConst(type, a / b);
    case Op::kEq:
      return Bool(a == b);
    case Op::kNe:
      return Bool(a != b);
    case Op::kLt:
      return Bool(a < b);
    case Op::kLe:
      return Bool(a <= b);
    default:
      return nullptr;
  }
}

Expr FoldReal(Op op, const Expr& a, const Expr& b) {
  auto is = [](const Expr& e, double value) {
    return IsConst(e) && e->real == value && std::signbit(e->real) == std::signbit(value);
  };
  if ((op == Op::kAdd && is(a, -0.0)) || (op == Op::kMul && is(a, 1))) return b;
  if ((op == Op::kAdd && is(b, -0.0)) || (op == Op::kMul && is(b, 1))) return a;
  if (op == Op::kAdd && b->op == Op::kNeg) return Sub(a, b->args[0]);
  if (op == Op::kDiv && IsConst(b)) {
    int exponent;
    const bool power_of_two = std::fabs(std::frexp(b->real, &exponent)) == 0.5;
    if (power_of_two && std::abs(exponent) < 100) return Mul(a, FloatConst(b->type, 1 / b->real));
  }
  return nullptr;
}

Expr FoldNot(const Expr& a) {
  if (a->op == Op::kNot) return a->args[0];
  if (a->op == Op::kEq) return Ne(a->args[0], a->args[1]);
  if (a->op == Op::kNe) return Eq(a->args[0], a->args[1]);
  if (a->args.empty() || IsFloat(a->args[0]->type)) return nullptr;
  if (a->op == Op::kLt) return Le(a->args[1], a->args[0]);
  if (a->op == Op::kLe) return Lt(a->args[1], a->args[0]);
  return nullptr;
}

Expr FoldInteger(Op op, const Expr& a, const Expr& b) {
  const Type type = a->type;
  const Interval &x = a->range, &y = b->range;
  switch (op) {
    case Op::kNot:
      return FoldNot(a);
    case Op::kAbs:
      return x.lo >= 0 ? a : nullptr;
    case Op::kAdd:
    case Op::kXor:
      return AsInt(a) == 0 ? b : AsInt(b) == 0 ? a : nullptr;
    case Op::kSub:
      return AsInt(b) == 0 ? a : Same(a, b) ? IntConst(type, 0) : nullptr;
    case Op::kMul:
      return AsInt(a) == 1 ? b : AsInt(b) == 1 ? a : nullptr;
    case Op::kFloorDiv:
      return AsInt(b) == 1 ? a : nullptr;
    case Op::kMod:
      return x.lo >= 0 && x.hi < y.lo ? a : nullptr;
    case Op::kMin:
      return x.hi <= y.lo || Same(a, b) ? a : y.hi <= x.lo ? b : nullptr;
    case Op::kMax:
      return x.lo >= y.hi || Same(a, b) ? a : y.lo >= x.hi ? b : nullptr;
    case Op::kAnd:
    case Op::kOr: {
      const Expr neutral = Identity(op, type), absorbing = IntConst(type, ~neutral->range.lo);
      if (Same(a, absorbing) || Same(b, absorbing)) return absorbing;
      return Same(a, neutral) ? b : Same(b, neutral) || Same(a, b) ? a : nullptr;
    }
    case Op::kEq:
      if (a->op == Op::kSelect && IsConst(b) && IsConst(a->args[1]) && IsConst(a->args[2])) {
        return Select(a->args[0], Eq(a->args[1], b), Eq(a->args[2], b));
      }
      [[fallthrough]];
    case Op::kLe:
      return Same(a, b) ? Bool(true) : nullptr;
    case Op::kNe:
    case Op::kLt:
      return Same(a, b) ? Bool(false) : nullptr;
    default:
      return nullptr;
  }
}

Expr FoldSelect(const Expr& condition, const Expr& a, const Expr& b) {
  if (IsConst(condition)) return IsTrue(condition) ? a : b;
  if (Same(a, b)) return a;
  if (condition->op == Op::kNot) return Select(condition->args[0], b, a);
  if (condition->op == Op::kLt && !IsHalf(a->type)) {
    const bool real = IsFloat(a->type);
    if (Same(condition->args, {a, b})) return Apply(real ? Op::kPickMin : Op::kMin, {b, a});
    if (Same(condition->args, {b, a})) return Apply(real ? Op::kPickMax : Op::kMax, {b, a});
  }
  if (a->type != Type::kBool) return nullptr;
  // As Python's `and` and `or` give them.
  if (Same(condition, b)) return And(condition, a);
  if (Same(condition, a)) return Or(condition, b);
  if (IsConst(a)) return IsTrue(a) ? Or(condition, b) : And(Not(condition), b);
  if (IsConst(b)) return IsTrue(b) ? Or(Not(condition), a) : And(condition, a);
  return nullptr;
}

// Whether a cast loses nothing of its operand's value.
bool IsExact(const Expr& cast) {
  const Expr& from = cast->args[0];
  if (IsFloat(from->type))
    return IsFloat(cast->type) && ByteSize(cast->type) > ByteSize(from->type);
  if (!IsFloat(cast->type)) return FullRange(cast->type).Contains(from->range);
  const Wide limit = Wide{1} << (cast->type == Type::kF64   ? 53
                                 : cast->type == Type::kF32 ? 24
                                 : cast->type == Type::kF16 ? 11
                                                            : 8);
  return Interval{-limit, limit}.Contains(from->range);
}

Expr FoldConstantCast(Type type, const Expr& value) {
  if (IsHalf(type)) return nullptr;
  if (!IsFloat(value->type)) {
    const Wide n = value->range.lo;
    if (type == Type::kF32) return FloatConst(type, static_cast<float>(n));
    return IsFloat(type) ? FloatConst(type, static_cast<double>(n)) : IntConst(type, n);
  }
  if (IsFloat(type)) return FloatConst(type, value->real);
  if (!(std::fabs(value->real) < 0x1p63)) return nullptr;
  const Wide n = static_cast<int64_t>(value->real);
  return FullRange(type).Contains({n, n}) ? IntConst(type, n) : nullptr;
}

}  // namespace

Expr Fold(Op op, const std::vector<Expr>& args) {
  if (op == Op::kSelect) return FoldSelect(args[0], args[1], args[2]);
  const Expr &a = args[0], &b = args.back();
  if (std::ranges::all_of(args, IsConst)) {
    Expr folded = IsFloat(a->type) ? FoldRealConstants(op, a->type, a->real, b->real)
                                   : FoldIntegerConstants(op, a->type, a->range.lo, b->range.lo);
    if (folded) return folded;
  }
  if (op == Op::kNeg && a->op == Op::kNeg) return a->args[0];
  return IsFloat(a->type) ? FoldReal(op, a, b) : FoldInteger(op, a, b);
}

Expr FoldCast(Type type, const Expr& value) {
  if (value->type == type) return value;
  if (value->op == Op::kCast && IsExact(value)) {
    // Outside the target's range, converting a float gives another value than wrapping an integer.
    const Expr& source = value->args[0];
    const bool converts = IsFloat(value->type) && IsInteger(type) && !IsFloat(source->type);
    if (!converts || FullRange(type).Contains(source->range)) return Cast(type, source);
  }
  if (type == Type::kBool) {
    const Expr wide = IsHalf(value->type) ? Cast(Type::kF32, value) : value;
    return Ne(wide, Number(wide->type, 0));
  }
  if (IsConst(value)) return FoldConstantCast(type, value);
  // Arithmetic that cannot wrap is index arithmetic, which the analyses understand.
  const bool arithmetic = value->op == Op::kAdd || value->op == Op::kSub || value->op == Op::kMul;
  if (type == Type::kIndex && arithmetic && IsInteger(value->type)) {
    const Interval exact = UnwrappedRange(value->op, value->args);
    if (FullRange(value->type).Contains(exact) && FullRange(type).Contains(exact) &&
        value->type != Type::kU64) {
      return Apply(value->op, {Cast(type, value->args[0]), Cast(type, value->args[1])});
    }
  }
  return nullptr;
}

}  // namespace docc
