#include "compiler/symbolic/elimination.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "compiler/ir/interval.h"

namespace docc {
namespace {

using System = std::vector<Constraint>;

class Eliminator {
 public:
  Eliminator(System& system, const std::vector<bool>& kept) : system_(system), kept_(kept) {}

  Elimination Run(int64_t& budget) {
    while (true) {
      if (overflow_ || (budget -= std::ssize(system_)) < 0) return Elimination::kGaveUp;
      if (!Normalize()) return Elimination::kInfeasible;
      if (UseEquality()) continue;
      DropWeaker();
      const std::optional<size_t> unknown = CheapestUnknown();
      if (!unknown) return Elimination::kProjected;
      CombineBounds(*unknown, budget);
    }
  }

 private:
  int64_t Narrow(Wide value) {
    constexpr Wide kLimit = Wide{1} << 62;
    overflow_ |= value > kLimit || value < -kLimit;
    return overflow_ ? 0 : static_cast<int64_t>(value);
  }

  // m * a + n * b
  Constraint Combine(int64_t m, Constraint a, int64_t n, const Constraint& b) {
    for (size_t i = 0; i < kept_.size(); ++i) {
      a.coefficients[i] = Narrow(Wide{m} * a.coefficients[i] + Wide{n} * b.coefficients[i]);
    }
    a.constant = Narrow(Wide{m} * a.constant + Wide{n} * b.constant);
    a.traced |= b.traced;
    return a;
  }

  // Divides each constraint by its common factor, rounding towards the integers that satisfy it.
  bool Normalize() {
    bool feasible = true;
    std::erase_if(system_, [&](Constraint& c) {
      int64_t factor = 0;
      for (int64_t n : c.coefficients) factor = n && factor != 1 ? std::gcd(factor, n) : factor;
      if (factor == 0) feasible &= c.equality ? c.constant == 0 : c.constant >= 0;
      if (factor > 1) {
        feasible &= !c.equality || c.constant % factor == 0;
        for (int64_t& n : c.coefficients) n /= factor;
        c.constant = static_cast<int64_t>(FloorDivide(c.constant, factor));
      }
      return factor == 0;
    });
    return feasible;
  }

  // Takes one step towards removing an equality.
  bool UseEquality() {
    const auto found = std::ranges::find_if(system_, &Constraint::equality);
    if (found == system_.end()) return false;
    const Constraint equality = *found;
    const std::vector<int64_t>& row = equality.coefficients;
    std::vector<size_t> unknowns;
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i] && !kept_[i]) unknowns.push_back(i);
    }
    std::ranges::stable_sort(unknowns, {}, [&](size_t i) { return std::abs(row[i]); });
    if (!unknowns.empty() && std::abs(row[unknowns[0]]) == 1) {
      system_.erase(found);
      for (Constraint& c : system_) {
        const int64_t n = c.coefficients[unknowns[0]];
        if (n) c = Combine(1, std::move(c), -n * row[unknowns[0]], equality);
      }
    } else if (unknowns.size() >= 2) {
      // A step of Euclid's algorithm, as a change of variables that keeps the integer points.
      const size_t small = unknowns[0], large = unknowns[1];
      for (Constraint& c : system_) {
        std::vector<int64_t>& n = c.coefficients;
        n[large] = Narrow(n[large] - Wide{row[large] / row[small]} * n[small]);
      }
    } else {
      found->equality = false;
      system_.push_back(Combine(-1, *found, 0, equality));
    }
    return true;
  }

  void DropWeaker() {
    std::ranges::sort(system_, {}, [](const Constraint& c) {
      return std::tie(c.coefficients, c.constant, c.traced);
    });
    system_.erase(std::ranges::unique(system_, {}, &Constraint::coefficients).begin(),
                  system_.end());
  }

  // Prefers an unknown whose lower or upper bounds all have unit coefficients, as eliminating it is
  // exact over the integers. Among those, it takes the one that adds the fewest constraints.
  std::optional<size_t> CheapestUnknown() const {
    std::optional<size_t> best;
    std::pair<bool, int64_t> best_cost;
    for (size_t i = 0; i < kept_.size(); ++i) {
      if (kept_[i]) continue;
      int64_t lower = 0, upper = 0, most = 0, least = 0;
      for (const Constraint& c : system_) {
        const int64_t n = c.coefficients[i];
        lower += n > 0;
        upper += n < 0;
        most = std::max(most, n);
        least = std::min(least, n);
      }
      const std::pair cost{most > 1 && least < -1, lower * upper - lower - upper};
      if (lower + upper && (!best || cost < best_cost)) {
        best = i;
        best_cost = cost;
      }
    }
    return best;
  }

  void CombineBounds(size_t unknown, int64_t& budget) {
    System lower, upper, rest;
    for (Constraint& c : system_) {
      const int64_t n = c.coefficients[unknown];
      (n > 0 ? lower : n < 0 ? upper : rest).push_back(std::move(c));
    }
    if (std::ssize(lower) * std::ssize(upper) > budget) {
      budget = -1;
      return;
    }
    for (const Constraint& a : lower) {
      for (const Constraint& b : upper) {
        rest.push_back(Combine(-b.coefficients[unknown], a, a.coefficients[unknown], b));
      }
    }
    system_ = std::move(rest);
  }

  System& system_;
  const std::vector<bool>& kept_;
  bool overflow_ = false;
};

}  // namespace

Elimination Eliminate(std::vector<Constraint>& system, const std::vector<bool>& kept,
                      int64_t& budget) {
  return Eliminator(system, kept).Run(budget);
}

}  // namespace docc
