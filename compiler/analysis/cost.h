// Rough estimates of cycles and of code size.
#pragma once

#include "compiler/ir/stmt.h"

namespace docc {

// The cycles of one evaluation in scalar code. Subscripts count as free where they are sums.
int Cost(const Expr& e);
// Those of all expressions in the text of the block, each counted once.
int Cost(const Block& block);
// That of all the values, if equal parts are computed once.
int SharedCost(const std::vector<Expr>& values);
// A body that costs more spends its time on arithmetic, rather than on masks, loads and stores.
inline constexpr int kCostlyBody = 30;
// What vector code usually gains on such an estimate.
inline constexpr double kVectorGain = 3;
// The cycles of one node of an expression, without its operands.
int OwnCost(const Expr& e);

// The operations in the text of the block, each counted once.
int CodeSize(const Block& block);

// The iterations of an innermost loop that may pass between two looks for an interrupt.
inline constexpr int64_t kStretch = 1 << 16;
// Whether the loop is innermost, and no longer than a stretch or than an array that it walks.
bool EndsSoon(const For& loop);

// The iterations that estimates assume for a loop whose length is found only as it runs.
inline constexpr double kGuessedTrips = 24;

// The cycles that the block takes, as an f64 expression in what is known before it starts.
Expr Work(const Block& block);

// The same for its arithmetic on data. A multiply-add counts as two, a function as one, and a
// branch as its longer arm.
Expr Arithmetic(const Block& block);
// Those of the block's own statements, without the blocks in them.
int OwnArithmetic(const Block& block);

// An f64 estimate as an index, rounded down and kept within the limits whatever it is.
Expr Count(const Expr& estimate, int64_t least, int64_t most);

}  // namespace docc
