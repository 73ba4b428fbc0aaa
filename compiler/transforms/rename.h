// Copies of code under new names.
#pragma once

#include <functional>
#include <optional>

#include "compiler/ir/walk.h"

namespace docc {

using Reindex = std::function<std::vector<Expr>(std::vector<Expr>)>;

// Sends every load and store of `from` to `to`, with the subscripts changed by `reindex`.
Block Redirect(const Block& block, const Buffer& from, const Buffer& to,
               const Reindex& reindex = std::identity());

// A copy in which all that the block declares is new, and `values` are substituted. A block with
// views, slots or calls has none, as other buffers may list its own as aliases.
std::optional<Block> Clone(const Block& block, Substitution values = {});

}  // namespace docc
