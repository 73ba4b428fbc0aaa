// Fourier-Motzkin elimination over the integers.
#pragma once

#include <cstdint>
#include <vector>

namespace docc {

// coefficients . x + constant >= 0, or == 0.
struct Constraint {
  std::vector<int64_t> coefficients;
  int64_t constant = 0;
  bool equality = false;
  // Whether it comes from the question, and not only from the facts. Derived constraints inherit
  // it.
  bool traced = false;
};

enum class Elimination {
  kInfeasible,  // Certainly no integer solution.
  kProjected,   // The remaining constraints hold in every solution. There may be none.
  kGaveUp,      // Out of budget, or a coefficient grew too large.
};

// Removes every unknown that is not `kept`. All constraints have as many coefficients as `kept`
// has entries. Each constraint handled takes one from `budget`.
Elimination Eliminate(std::vector<Constraint>& system, const std::vector<bool>& kept,
                      int64_t& budget);

}  // namespace docc
