#include "compiler/codegen/c/failure_tests.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace docc {
namespace {

using std::string;

// Whether `e` is true only after an overflow, or for a NaN or an infinity.
bool IsRare(const Expr& e) {
  switch (e->op) {
    case Op::kAddOverflows:
    case Op::kSubOverflows:
    case Op::kMulOverflows:
      return true;
    case Op::kNe:
      return Same(e->args[0], e->args[1]);
    case Op::kEq:
      return IsConst(e->args[1]) && IsFloat(e->args[1]->type) && std::isinf(e->args[1]->real);
    default:
      return false;
  }
}

// `low <= x & x < high` takes one comparison of unsigned numbers, if `low <= high`.
std::optional<string> OutOfRange(const Expr& condition, const ScalarText& text) {
  if (condition->op != Op::kAnd) return std::nullopt;
  const Expr &above = condition->args[0], &below = condition->args[1];
  if (above->op != Op::kLe || below->op != Op::kLt || !Same(above->args[1], below->args[0]))
    return std::nullopt;
  const Expr &low = above->args[0], &x = above->args[1], &high = below->args[1];
  if (x->type != Type::kIndex || low->range.hi > high->range.lo) return std::nullopt;
  return Fill("unlikely((u64)$1 - $0 >= (u64)$2 - $0)", {text(low), text(x), text(high)});
}

// Two conditions that both hold when the check fails, if it has that form.
std::vector<Expr> Causes(const Expr& condition) {
  if (condition->op == Op::kOr) return {Not(condition->args[0]), Not(condition->args[1])};
  const bool is_nand = condition->op == Op::kNot && condition->args[0]->op == Op::kAnd;
  return is_nand ? condition->args[0]->args : std::vector<Expr>{};
}

}  // namespace

string FailureTest(const Expr& condition, const ScalarText& text, Unit& unit) {
  if (const std::optional<string> test = OutOfRange(condition, text)) return *test;
  const std::vector<Expr> causes = Causes(condition);
  const auto rare = std::ranges::find_if(causes, IsRare);
  if (rare == causes.end() || unit.options.on_device) return "unlikely(!" + text(condition) + ")";
  // The other cause is tested only after the rare one. It is hidden from the C compiler, which
  // would otherwise branch on it in later code too, where a conditional move is better. The
  // benchmark `highest_hailstone` shows the gain.
  const string hidden = unit.prelude.Function("_Bool", "hidden", "_Bool x", [] {
    return "__asm__ volatile(\"\" : \"+r\"(x));\n  return x;";
  });
  return Fill("unlikely($0) && $1($2)",
              {text(*rare), hidden, text(causes[rare == causes.begin()])});
}

}  // namespace docc
