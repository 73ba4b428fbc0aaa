#include "compiler/report/example.h"

namespace docc {

void Example::Learn(const Stmt& stmt) {
  auto learn = [&](const Var& var, const Expr& value) {
    if (const Expr known = Substitute(value, values); IsConst(known)) values[var] = known;
  };
  if (const Let* let = As<Let>(stmt)) learn(let->var, let->value);
  if (const For* loop = As<For>(stmt))
    learn(loop->var, Add(loop->begin, FloorDiv(Length(*loop), Index(2))));
}

std::optional<double> Example::Of(const Expr& e) const {
  const Expr known = e ? Substitute(e, values) : nullptr;
  if (!known || !IsConst(known)) return std::nullopt;
  return IsFloat(known->type) ? known->real : static_cast<double>(known->range.lo);
}

}  // namespace docc
