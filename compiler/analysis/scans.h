// Loops whose iterations depend on each other only through running totals.
#pragma once

#include <optional>

#include "compiler/analysis/accesses.h"

namespace docc {

using Operations = std::map<Buffer, Op, ById>;

// The scalars from outside a loop that it combines into, each with one operation, and also reads.
Operations RunningTotals(const For& loop);

// The slice of the body that only updates the running totals. Nothing if the updates need the
// totals' values, or anything that the body stores. It skips the updates after a check that would
// fail.
std::optional<Block> Contribution(const For& loop);

// Whether the iterations of a perfect nest are independent, once each knows the totals before it.
// `counts` are scalars that are never negative.
bool IsScan(const Stmt& loop, const BufferSet& counts, const Facts& facts);

// The integer scalars that are never negative, as they only get or add small non-negative values.
BufferSet Counts(const Function& function);

}  // namespace docc
