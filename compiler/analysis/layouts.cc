#include "compiler/analysis/layouts.h"

#include "compiler/ir/errors.h"
#include "compiler/ir/walk.h"
#include "compiler/symbolic/linear.h"

namespace docc {

Layouts::Layouts(const Function& function) { Learn(function); }

void Layouts::Learn(const Function& function) {
  for (const Param& param : function.params) {
    if (param.buffer) layouts_[param.buffer] = param.layout;
  }
  Learn(function.body);
}

void Layouts::Learn(const Block& block) {
  Walk(block, [&](const Stmt& stmt) {
    if (const Alloc* alloc = As<Alloc>(stmt)) layouts_[alloc->buffer] = {alloc->shape};
    if (const View* view = As<View>(stmt)) {
      layouts_[view->buffer] = view->layout;
      if (view->base->is_slot || MayLackMemory(view->base)) views_.insert(view->buffer);
    }
  });
}

const Layout& Layouts::Of(const Buffer& array) const {
  const auto found = layouts_.find(array);
  if (found == layouts_.end()) throw InternalError("the layout of " + array->name + " is unknown");
  return found->second;
}

Expr Layouts::Stride(const Buffer& array, int dimension) const {
  const Layout& layout = Of(array);
  if (!layout.strides.empty()) return layout.strides[dimension];
  Expr stride = Index(1);
  for (int d = array->rank - 1; d > dimension; --d) stride = Mul(layout.shape[d], stride);
  return stride;
}

Expr Layouts::Offset(const Buffer& array, const std::vector<Expr>& indices) const {
  Expr offset = Index(0);
  for (int d = 0; d < array->rank; ++d) offset = Add(offset, Mul(indices[d], Stride(array, d)));
  return offset;
}

Expr Layouts::Step(const Buffer& array, const std::vector<Expr>& indices, const Var& var) const {
  Expr step = Index(0);
  for (int d = 0; d < array->rank; ++d) {
    const Expr slope = Slope(indices[d], var);
    if (!slope) return nullptr;
    if (AsInt(slope) != 0) step = Add(step, Mul(slope, Stride(array, d)));
  }
  return step;
}

Expr Layouts::InBounds(const Buffer& array, const std::vector<Expr>& indices) const {
  Expr inside = Bool(true);
  for (int d = 0; d < array->rank; ++d) {
    inside = And(inside, And(Le(Index(0), indices[d]), Lt(indices[d], Of(array).shape[d])));
  }
  return inside;
}

}  // namespace docc
