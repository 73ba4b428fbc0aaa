// Copies of code under new names.
#pragma once

#include <functional>
#include <optional>

#include "compiler/ir/walk.h"

namespace docc {

using Reindex = std::function<std::vector<Expr>(std::vector<Expr>)>;

// .. from[i] ..   =>   .. to[reindex(i)] .., in every load and store.
Block Redirect(const Block& block, const Buffer& from, const Buffer& to,
               const Reindex& reindex = std::identity());

// let x = e; alloc t; A(x, t)   =>   let x1 = e; alloc t1; A(x1, t1), with `values` substituted.
// Nothing for a block with views, slots or calls, as other buffers may list its own as aliases.
std::optional<Block> Clone(const Block& block, Substitution values = {});

}  // namespace docc
