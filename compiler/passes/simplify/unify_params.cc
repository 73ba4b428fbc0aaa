#include <ranges>

#include "compiler/ir/walk.h"
#include "compiler/passes/simplify/passes.h"
#include "compiler/symbolic/linear.h"

namespace docc {

void UnifyParams(Function& function, const Options&) {
  Substitution values;
  for (const Expr& guard : function.guards) {
    if (guard->op != Op::kEq || guard->args[0]->type != Type::kIndex) continue;
    const Linear zero = Linear::Of(Substitute(Sub(guard->args[0], guard->args[1]), values));
    // The newest parameter is eliminated, so that all are expressed in terms of the oldest.
    for (const auto& [atom, coefficient] : std::views::reverse(zero.terms)) {
      if (!atom->var || std::abs(coefficient) != 1) continue;
      Linear rest = zero;
      rest.terms.erase(atom);
      const Expr value = Canonical(Mul(Index(-coefficient), rest.ToExpr()));
      if (Uses(value, atom->var)) continue;
      for (auto& [var, known] : values) known = Canonical(Substitute(known, {{atom->var, value}}));
      values[atom->var] = value;
      break;
    }
  }
  for (Param& param : function.params) {
    for (Expr& extent : param.layout.shape) extent = Substitute(extent, values);
  }
  function.body = Substitute(function.body, values);
}

}  // namespace docc
