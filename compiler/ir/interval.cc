#include "compiler/ir/interval.h"

#include <algorithm>

namespace docc {
namespace {

constexpr Interval kEither{0, 1};
constexpr Interval kAlways{1, 1};
constexpr Interval kNever{0, 0};

// Saturates far outside any 64-bit type.
Wide Product(Wide a, Wide b) {
  constexpr Wide kHuge = Wide{1} << 126;
  Wide result;
  if (__builtin_mul_overflow(a, b, &result)) return (a < 0) == (b < 0) ? kHuge : -kHuge;
  return result;
}

template <typename F>
Interval Corners(const Interval& a, const Interval& b, F f) {
  const auto [lo, hi] = std::minmax({f(a.lo, b.lo), f(a.lo, b.hi), f(a.hi, b.lo), f(a.hi, b.hi)});
  return {lo, hi};
}

Wide Magnitude(const Interval& a) { return std::max(-a.lo, a.hi); }

Interval PredicateRange(Op op, const std::vector<Expr>& args) {
  if (IsFloat(args[0]->type)) return kEither;
  const Interval &a = args[0]->range, &b = args[1]->range;
  const bool apart = a.hi < b.lo || b.hi < a.lo;
  switch (op) {
    case Op::kEq:
      return apart ? kNever : kEither;
    case Op::kNe:
      return apart ? kAlways : kEither;
    case Op::kLt:
      return a.hi < b.lo ? kAlways : a.lo >= b.hi ? kNever : kEither;
    case Op::kLe:
      return a.hi <= b.lo ? kAlways : a.lo > b.hi ? kNever : kEither;
    default: {
      const Op arithmetic = op == Op::kAddOverflows   ? Op::kAdd
                            : op == Op::kSubOverflows ? Op::kSub
                                                      : Op::kMul;
      const Interval exact = UnwrappedRange(arithmetic, args), full = FullRange(args[0]->type);
      if (exact.lo > full.hi || exact.hi < full.lo) return kAlways;
      return full.Contains(exact) ? kNever : kEither;
    }
  }
}

// Bounds that may exceed the type, or nothing where none are known.
std::optional<Interval> IntegerRange(Op op, const std::vector<Expr>& args) {
  if (IsFloat(args.back()->type)) return std::nullopt;
  const Interval &a = args[op == Op::kSelect]->range, &b = args.back()->range;
  switch (op) {
    case Op::kCast:
      return a;
    case Op::kSelect:
      return Interval{std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Op::kNeg:
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
      return UnwrappedRange(op, args);
    case Op::kAbs:
      return Interval{std::max<Wide>(a.lo, 0), Magnitude(a)};
    case Op::kMin:
      return Interval{std::min(a.lo, b.lo), std::min(a.hi, b.hi)};
    case Op::kMax:
      return Interval{std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
    case Op::kFloorDiv:
      if (b.lo > 0) return Corners(a, b, FloorDivide);
      return Interval{a.lo >= 0 && b.lo >= 0 ? 0 : -Magnitude(a), Magnitude(a)};
    case Op::kMod:
      return Interval{std::min<Wide>(b.lo + 1, 0), std::max<Wide>(b.hi - 1, 0)};
    case Op::kAnd:
      if (a.lo >= 0 && b.lo >= 0) return Interval{0, std::min(a.hi, b.hi)};
      if (a.lo >= 0 || b.lo >= 0) return Interval{0, a.lo >= 0 ? a.hi : b.hi};
      return std::nullopt;
    case Op::kOr:
    case Op::kXor: {
      if (a.lo < 0 || b.lo < 0) return std::nullopt;
      Wide ones = 0;
      while (ones < std::max(a.hi, b.hi)) ones = 2 * ones + 1;
      return Interval{0, ones};
    }
    case Op::kShr:
      return Interval{std::min<Wide>(a.lo, 0), std::max<Wide>(a.hi, 0)};
    default:
      return std::nullopt;
  }
}

}  // namespace

Wide FloorDivide(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

Interval UnwrappedRange(Op op, const std::vector<Expr>& args) {
  const Interval &a = args[0]->range, &b = args.back()->range;
  if (op == Op::kNeg) return {-a.hi, -a.lo};
  if (op == Op::kAdd) return {a.lo + b.lo, a.hi + b.hi};
  if (op == Op::kSub) return {a.lo - b.hi, a.hi - b.lo};
  return Corners(a, b, Product);
}

Interval RangeOf(Op op, Type type, const std::vector<Expr>& args) {
  if (Info(op).predicate) return PredicateRange(op, args);
  const Interval full = FullRange(type);
  if (IsFloat(type) || type == Type::kBool) return full;
  const std::optional<Interval> range = IntegerRange(op, args);
  if (!range) return full;
  if (full.Contains(*range)) return *range;
  // Index arithmetic does not wrap, so the part of the interval outside the type is unreachable.
  const Interval clipped{std::max(range->lo, full.lo), std::min(range->hi, full.hi)};
  const bool exact = type == Type::kIndex && op != Op::kCast && clipped.lo < clipped.hi;
  return exact ? clipped : full;
}

}  // namespace docc
