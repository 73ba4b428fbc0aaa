#include "compiler/ir/walk.h"
#include "compiler/passes/simplify/passes.h"

namespace docc {

// The C compiler fuses nothing, so this pass alone decides how an expression rounds. The product in
// a reducing store stays as it is, and the code generator fuses it with the addition.
void FuseMultiplyAdds(Function& function, const Options&) {
  function.body = RewriteExprs(function.body, [](const Expr& e) {
    if (!IsFloat(e->type) || (e->op != Op::kAdd && e->op != Op::kSub)) return e;
    const Expr &a = e->args[0], &b = e->args[1];
    const bool subtracts = e->op == Op::kSub;
    auto signed_as_b = [&](const Expr& x) { return subtracts ? Apply(Op::kNeg, {x}) : x; };
    // A difference of equal products, as in a determinant, must stay zero.
    if (subtracts && a->op == Op::kMul && b->op == Op::kMul) return e;
    if (b->op == Op::kMul) return Apply(Op::kFma, {signed_as_b(b->args[0]), b->args[1], a});
    if (a->op == Op::kMul) return Apply(Op::kFma, {a->args[0], a->args[1], signed_as_b(b)});
    return e;
  });
}

}  // namespace docc
