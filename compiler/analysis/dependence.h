// Which iterations of loops may touch the same memory. Unknown means dependent.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "compiler/analysis/accesses.h"

namespace docc {

// Asks whether an access of one block and an access of another, or of another run of the same
// block, may name the same element while at least one of them writes it. Memory that either block
// allocates is its own in each run.
class DependenceTest {
 public:
  using Excuse = std::function<bool(const Access& first, const Access& second)>;

  DependenceTest(const Accesses& first, const Accesses& second, const Facts& facts);

  // The value that a variable of the second block has at the second access.
  Expr InSecond(const Var& var) const;

  bool MayConflict(const Access& a, const Access& b, const Expr& relation) const;
  // Whether any pair that is not excused may conflict while `relation` holds.
  bool AnyConflict(const Expr& relation, const Excuse& excused = nullptr) const;

 private:
  const Accesses& first_;
  const Accesses& second_;
  Facts facts_;
  Substitution twins_;
};

// Two reductions of the same kind may run in either order.
bool Commute(const Access& a, const Access& b);

// The scalars from outside a loop that it only ever combines into, each with one operation.
std::map<Buffer, Op, ById> Reductions(const For& loop);

// The accesses, reductions and dependence test of one loop, for questions about its iterations.
struct LoopDependences {
  LoopDependences(const Stmt& loop, const Facts& facts);
  LoopDependences(const LoopDependences&) = delete;

  const Accesses accesses;
  const std::map<Buffer, Op, ById> reductions;
  const DependenceTest test;
};

// Whether the iterations may run in any order or at once, given a private copy of each reduction.
bool IsParallel(const Stmt& loop, const Facts& facts);

// The arrays that the loop reduces into, of which each thread needs a private copy for the loop to
// be parallel. Empty if it is parallel as it is; nothing if private copies are not enough.
std::optional<std::vector<Buffer>> TotalsForParallel(const Stmt& loop, const Facts& facts);

// For a loop over i whose body is one loop over j: the least skew s up to `limit` that makes the
// iterations with equal j + s * i independent, and lets them run in the order of that value.
std::optional<int> LeastSkew(const Stmt& outer, int limit, const Facts& facts);

// Whether `width` iterations at a time may run statement by statement, as vector code does.
// The updates of the arrays in `scattered` may come in any order.
bool RunsInLockstep(const Stmt& loop, int width, const Facts& facts,
                    const BufferSet& scattered = {});

// For a loop whose whole body is one inner loop: whether different iterations of the inner loop
// are independent, also across iterations of the outer one.
bool InnerIsParallelThroughout(const Stmt& outer, const Facts& facts);

// The inner loop, if it is the loop's whole body and its bounds do not depend on the outer counter.
const For* RectangularInner(const For& outer);

}  // namespace docc
