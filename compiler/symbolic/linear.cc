#include "compiler/symbolic/linear.h"

#include <algorithm>
#include <vector>

#include "compiler/ir/walk.h"

namespace docc {
namespace {

constexpr size_t kMaxProductTerms = 9;
constexpr Interval kCoefficients{-(Wide{1} << 62), Wide{1} << 62};

bool Accumulate(int64_t& total, int64_t a, int64_t b) {
  const Wide sum = total + Wide{a} * b;
  total = static_cast<int64_t>(sum);
  return kCoefficients.Contains({sum, sum});
}

bool AddTerm(Linear& sum, const Expr& atom, int64_t a, int64_t b) {
  const auto term = sum.terms.try_emplace(atom).first;
  const bool fits = Accumulate(term->second, a, b);
  if (term->second == 0) sum.terms.erase(term);
  return fits;
}

bool AddScaled(Linear& sum, const Linear& other, int64_t factor) {
  bool fits = Accumulate(sum.constant, other.constant, factor);
  for (const auto& [atom, coefficient] : other.terms) {
    fits &= AddTerm(sum, atom, coefficient, factor);
  }
  return fits;
}

void CollectFactors(const Expr& atom, std::vector<Expr>& factors) {
  if (atom->op != Op::kMul) return factors.push_back(atom);
  for (const Expr& arg : atom->args) CollectFactors(arg, factors);
}

Expr Monomial(const Expr& a, const Expr& b) {
  std::vector<Expr> factors;
  CollectFactors(a, factors);
  CollectFactors(b, factors);
  std::ranges::sort(factors, ByStructure());
  Expr product = Index(1);
  for (const Expr& factor : factors) product = Mul(product, factor);
  return product;
}

bool AddProduct(Linear& sum, const Linear& a, const Linear& b) {
  if (a.terms.size() * b.terms.size() > kMaxProductTerms) return false;
  bool fits = AddScaled(sum, b, a.constant);
  for (const auto& [x, m] : a.terms) {
    fits &= AddTerm(sum, x, m, b.constant);
    for (const auto& [y, n] : b.terms) fits &= AddTerm(sum, Monomial(x, y), m, n);
  }
  return fits;
}

bool IsArithmetic(const Expr& e) {
  return e->type == Type::kIndex &&
         (e->op == Op::kAdd || e->op == Op::kSub || e->op == Op::kMul || e->op == Op::kNeg);
}

}  // namespace

Linear Linear::Of(const Expr& index) {
  Linear sum;
  bool fits = false;
  if (IsConst(index)) {
    fits = Accumulate(sum.constant, *AsInt(index), 1);
  } else if (IsArithmetic(index)) {
    const Linear last = Of(index->args.back());
    if (index->op == Op::kMul) {
      fits = AddProduct(sum, Of(index->args[0]), last);
    } else {
      if (index->op != Op::kNeg) sum = Of(index->args[0]);
      fits = AddScaled(sum, last, index->op == Op::kAdd ? 1 : -1);
    }
  }
  return fits ? sum : Linear{{{index, 1}}};
}

Expr Linear::ToExpr() const {
  Expr sum = Index(0);
  for (const auto& [atom, n] : terms) {
    if (n > 0) sum = Add(sum, Mul(Index(n), atom));
  }
  const bool constant_first = IsConst(sum);
  if (constant_first) sum = Add(sum, Index(constant));
  for (const auto& [atom, n] : terms) {
    if (n < 0) sum = Sub(sum, Mul(Index(-n), atom));
  }
  if (constant_first) return sum;
  return constant < 0 ? Sub(sum, Index(-constant)) : Add(sum, Index(constant));
}

Expr Canonical(const Expr& e) {
  if (!IsArithmetic(e)) return e;
  const Linear linear = Linear::Of(e);
  if (linear.terms.empty()) return Index(linear.constant);
  const auto& [first, first_coefficient] = *linear.terms.begin();
  if (linear.terms.size() == 1 && first_coefficient == 1 && first->op != Op::kMul) {
    return linear.ToExpr();
  }
  double reach = std::abs(linear.constant);
  for (const auto& [atom, n] : linear.terms) {
    reach += std::abs(n) * static_cast<double>(std::max(-atom->range.lo, atom->range.hi));
  }
  return reach < 0x1.fp62 ? linear.ToExpr() : e;
}

std::optional<int64_t> ConstantDifference(const Expr& a, const Expr& b) {
  Linear difference = Linear::Of(a);
  if (!AddScaled(difference, Linear::Of(b), -1) || !difference.terms.empty()) return std::nullopt;
  return difference.constant;
}

Expr Slope(const Expr& index, const Var& var) {
  if (!Uses(index, var)) return Index(0);
  if (index->var) return Index(1);
  if (!IsArithmetic(index)) return nullptr;
  std::vector<Expr> slopes;
  for (const Expr& arg : index->args) {
    slopes.push_back(Slope(arg, var));
    if (!slopes.back()) return nullptr;
  }
  if (index->op != Op::kMul) return Canonical(Apply(index->op, slopes));
  if (!Uses(index->args[0], var)) return Canonical(Mul(index->args[0], slopes[1]));
  return Uses(index->args[1], var) ? nullptr : Canonical(Mul(slopes[0], index->args[1]));
}

}  // namespace docc
