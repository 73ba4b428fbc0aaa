// What each kind of statement does. Every analysis of effects starts from here.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/stmt.h"

namespace docc {

// The effects of a statement itself: not those of the blocks in it, nor the loads in its
// expressions.
struct OwnEffects {
  std::vector<Buffer> reads;
  std::vector<Buffer> writes;
  // The buffers whose address it takes. A pass cannot tell which of their elements are touched, and
  // must not replace or reshape them.
  std::vector<Buffer> addressed;
  int failures = 0;         // Its distinct failures: 0, 1, or 2 for more than one.
  std::optional<int> jump;  // The label of the scope that it leaves.
  bool opaque = false;      // It may touch any array, or change which memory a slot refers to.
};

OwnEffects EffectsOf(const Stmt& stmt);

}  // namespace docc
