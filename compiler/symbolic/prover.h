// Proofs about integer conditions. Every "yes" is certain; a "no" may only mean "not found".
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/facts.h"
#include "compiler/ir/walk.h"

namespace docc {

// Sets the work that each proof on this thread may take, for as long as it lives.
class ProofBudget {
 public:
  static constexpr int64_t kDefault = 20000;

  explicit ProofBudget(int64_t budget);
  ~ProofBudget();
  ProofBudget(const ProofBudget&) = delete;
  ProofBudget& operator=(const ProofBudget&) = delete;

 private:
  int64_t previous_;
};

// Whether the conditions cannot all hold together with the facts.
bool Refute(const Facts& facts, const std::vector<Expr>& conditions);
bool Prove(const Facts& facts, const Expr& condition);
bool ProveEqual(const Facts& facts, const Expr& a, const Expr& b);

// Conditions on the parameters that imply `condition`, and that hold when the parameters have
// the values in `example`. None are needed if it can be proved outright.
std::optional<std::vector<Expr>> FindGuards(const Facts& facts, const Expr& condition,
                                            const Substitution& example);

}  // namespace docc
