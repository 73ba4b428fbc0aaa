// Rough estimates of cycles and of code size.
#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// The cycles of one evaluation in scalar code. Subscripts count as free where they are sums.
int Cost(const Expr& e);
// The cycles of all expressions in the block, without regard to how often loops run them.
int Cost(const Block& block);
// The cycles of all the values together, if common subexpressions are computed once.
int SharedCost(const std::vector<Expr>& values);
// A body that costs more spends its time on arithmetic, rather than on masks, loads and stores.
inline constexpr int kCostlyBody = 30;
// The factor by which vector code is usually faster than these scalar estimates.
inline constexpr double kVectorGain = 3;
// The cycles of one node of an expression, without its operands.
int OwnCost(const Expr& e);

// The operations in the text of the block, each counted once.
int CodeSize(const Block& block);

// The most iterations that an innermost loop may run between two polls for an interrupt.
inline constexpr int64_t kStretch = 1 << 16;
// Whether the loop is innermost, and its length is bounded by kStretch or by an array that it
// walks.
bool EndsSoon(const For& loop);

// The iterations that estimates assume for a loop whose length is found only as it runs.
inline constexpr double kGuessedTrips = 24;

// The cycles that the block takes, as an f64 expression in what is known before it starts.
Expr Work(const Block& block);

// The same for the number of its arithmetic operations on data. A multiply-add counts as two, a
// function as one, and a branch as its longer arm.
Expr Arithmetic(const Block& block);
// The arithmetic operations of the block's own statements, without the blocks nested in them.
int OwnArithmetic(const Block& block);

// An f64 estimate as an index, rounded down and kept within the limits whatever it is.
Expr Count(const Expr& estimate, int64_t least, int64_t most);

}  // namespace docc
