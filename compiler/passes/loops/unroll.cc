#include "compiler/analysis/cost.h"
#include "compiler/ir/walk.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/loops.h"

namespace docc {

// A loop over the three coordinates of a point is too short for vectors. Unrolled, it leaves the
// loop around it innermost, and its small arrays in registers.
void UnrollShortLoops(Function& function, const Options& options) {
  constexpr int64_t kMaxLength = 7;
  const int64_t max_size = 32 * options.target.max_unroll;
  function.body = RewriteLoops(function.body, {}, [&](const Stmt& stmt, const Facts&) {
    const For& loop = *As<For>(stmt);
    const int64_t length = ConstantDifference(loop.end, loop.begin).value_or(kMaxLength + 1);
    const bool small =
        length <= kMaxLength && !HasLoop(loop.body) && length * CodeSize(loop.body) <= max_size;
    const std::optional<Block> unrolled = small ? Unroll(stmt) : std::nullopt;
    if (unrolled) options.Note("unrolled", stmt);
    return unrolled.value_or(Block{stmt});
  });
}

}  // namespace docc
