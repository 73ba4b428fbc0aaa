// Division by multiplication, after Granlund and Montgomery, "Division by Invariant Integers using
// Multiplication" (1994).

#include <bit>

#include "compiler/analysis/accesses.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/cpu/passes.h"

namespace docc {
namespace {

// Working out the multiplier costs about as much as this many divisions.
constexpr int kMinIterations = 8;

Expr Xor(const Expr& a, const Expr& b) { return Apply(Op::kXor, {a, b}); }
Expr ShiftRight(const Expr& a, const Expr& count) { return Apply(Op::kShr, {a, count}); }

// All bits set where the condition holds, and none elsewhere.
Expr AllBitsIf(const Expr& condition, Type type) {
  return Select(condition, IntConst(type, -1), IntConst(type, 0));
}

// n / d for unsigned numbers, where d is not zero. The Lets that depend only on d are added to
// `before`, which precedes the loop, and the others to `inside`.
Expr UnsignedQuotient(const Expr& n, const Expr& d, BlockWriter& before, BlockWriter& inside) {
  const Type type = n->type;
  const Expr one = IntConst(type, 1);
  if (type == Type::kU8) {
    // With twice the bits, a multiplier that is rounded down needs no correction.
    const Expr multiplier =
        before.Name("multiplier", FloorDiv(IntConst(Type::kU16, -1), Cast(Type::kU16, d)));
    const Expr next = Add(Cast(Type::kU16, n), IntConst(Type::kU16, 1));
    return Cast(type, Apply(Op::kMulHigh, {next, multiplier}));
  }
  const Expr multiplier = before.Name("multiplier", Apply(Op::kMultiplier, {d}));
  const Expr bits = before.Name("bits", Apply(Op::kBitLength, {Sub(d, one)}));
  const Expr first = before.Name("shift", Min(bits, one));
  const Expr second =
      before.Name("shift", And(Sub(bits, first), IntConst(type, 8 * ByteSize(type) - 1)));
  const Expr high = inside.Name("high", Apply(Op::kMulHigh, {n, multiplier}));
  return ShiftRight(Add(high, ShiftRight(Sub(n, high), first)), second);
}

// For b > 0 and a < 0, floor(a / b) is ~(~a / b), which needs only unsigned division. If b < 0,
// both operands are negated first.
Expr Quotient(const Expr& a, const Expr& b, BlockWriter& before, BlockWriter& inside) {
  const Type type = a->type, bits = UnsignedLike(type);
  const Expr zero = IntConst(type, 0);
  const Expr size = before.Name("size", Max(Cast(bits, Apply(Op::kAbs, {b})), IntConst(bits, 1)));
  const Expr flip = before.Name("flip", AllBitsIf(Lt(b, zero), type));
  const Expr flipped = inside.Name("flipped", Xor(a, flip));
  const Expr sign = inside.Name("sign", AllBitsIf(Lt(flipped, flip), type));
  const Expr n = inside.Name("n", Cast(bits, Xor(Sub(flipped, flip), sign)));
  return Xor(Cast(type, UnsignedQuotient(n, size, before, inside)), sign);
}

Expr Multiplied(const Expr& division, BlockWriter& before, BlockWriter& inside) {
  // The formula relies on wrapping, which the index type does not allow.
  const Type type = division->type == Type::kIndex ? Type::kI64 : division->type;
  const Expr a = inside.Name("dividend", Cast(type, division->args[0]));
  const Expr b = before.Name("divisor", Cast(type, division->args[1]));
  const Expr quotient = Quotient(a, b, before, inside);
  const Expr result = division->op == Op::kMod ? Sub(a, Mul(quotient, b)) : quotient;
  const Expr defined = before.Name("defined", AllBitsIf(Ne(b, IntConst(type, 0)), type));
  return Cast(division->type, And(result, defined));
}

class Rewriter {
 public:
  explicit Rewriter(const Stmt& loop)
      : loop_(loop), local_(Accesses::Of({loop}).vars), before_(loop->location) {}

  Block Run() {
    Block body;
    for (const Stmt& stmt : As<For>(loop_)->body) {
      BlockWriter inside(stmt->location);
      const Stmt changed = MapExprs(stmt, [&](const Expr& whole) {
        return Rewrite(whole, [&](const Expr& e) {
          if (!Suits(e)) return e;
          // This quotient may be the divisor of another division, which then changes in the loop.
          const Expr quotient = Multiplied(e, before_, inside);
          local_.merge(Accesses::Of(inside.block()).vars);
          return quotient;
        });
      });
      if (const Let* let = As<Let>(stmt); let && IsData(let->value)) data_.insert(let->var);
      Append(body, inside.block());
      body.push_back(changed);
      changed_ |= !inside.block().empty();
    }
    if (!changed_) return {loop_};
    before_.Add(Block{WithBody(loop_, std::move(body))});
    return before_.block();
  }

 private:
  bool IsData(const Expr& e) const { return e->reads_memory || Uses(e, data_); }

  // The dependence test can reason about divisions of counters, so those stay.
  bool Suits(const Expr& e) const {
    if ((e->op != Op::kFloorDiv && e->op != Op::kMod) || !IsInteger(e->type)) return false;
    const Expr& divisor = e->args[1];
    const bool is_shift = AsInt(divisor) > 0 && std::has_single_bit<uint64_t>(*AsInt(divisor));
    return !is_shift && IsData(e->args[0]) && !divisor->reads_memory && !Uses(divisor, local_);
  }

  const Stmt& loop_;
  VarSet local_;
  VarSet data_;  // The Lets that depend on memory.
  BlockWriter before_;
  bool changed_ = false;
};

}  // namespace

void MultiplyForDivisors(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, {}, [](const Stmt& stmt, const Facts&) {
    const For& loop = *As<For>(stmt);
    return HasLoop(loop.body) || MaxLength(loop) < kMinIterations ? Block{stmt}
                                                                  : Rewriter(stmt).Run();
  });
}

}  // namespace docc
