#include "compiler/analysis/jamming.h"

#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/latency.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

// The most operations for each reducing store. A larger body is limited by arithmetic, not loads.
constexpr int kMaxSharingSize = 12;
constexpr int kMaxStencilSize = 32;

class Search {
 public:
  explicit Search(const For& loop)
      : own_vars_{loop.var}, own_memory_(Accesses::Of(loop.body).own_memory) {}

  // `lanes` is the counter of the vector loop around the block, or null.
  bool Gains(const Block& block, const Var& lanes) {
    return std::ranges::any_of(block, [&](const Stmt& stmt) {
      bool shared = true;
      ForEachExpr(stmt, [&](const Expr& e) { shared &= IsShared(e); });
      if (As<Let>(stmt) && !shared) own_vars_.insert(DeclaredVar(stmt));
      if (const If* branch = As<If>(stmt)) return shared && Gains(branch->then_body, lanes);
      const For* loop = As<For>(stmt);
      if (!loop || !shared) return false;
      const Var& vector = loop->cpu().lanes > 1 ? loop->var : lanes;
      if (HasLoop(loop->body)) return Gains(loop->body, vector);
      return vector ? SharesAVector(*loop, vector) : IsLatencyBound(*loop);
    });
  }

 private:
  bool IsShared(const Expr& e) const {
    return !Uses(e, own_vars_) && !Contains(e, [&](const Expr& part) {
      return part->buffer && own_memory_.contains(part->buffer);
    });
  }

  bool SharesAVector(const For& loop, const Var& lanes) const {
    const Accesses accesses = Accesses::Of(loop.body);
    const auto totals =
        std::ranges::count_if(accesses.list, [](auto& a) { return a.reduce.has_value(); });
    return CodeSize(loop.body) <= kMaxSharingSize * totals &&
           std::ranges::any_of(accesses.list, [&](const Access& a) {
             return Uses(a.indices, lanes) && Uses(a.indices, loop.var) &&
                    IsShared(Load(a.buffer, a.indices));
           });
  }

  VarSet own_vars_;
  BufferSet own_memory_;
};

}  // namespace

bool GainsFromJamming(const For& loop) { return Search(loop).Gains(loop.body, nullptr); }

bool RowsOverlap(const For& loop) {
  const For* row = RectangularInner(loop);
  if (!row || row->cpu().lanes == 1 || HasLoop(row->body) ||
      CodeSize(row->body) > kMaxStencilSize) {
    return false;
  }
  std::set<Expr, ByStructure> own, next;
  for (const Access& a : Accesses::Of(row->body).list) {
    if (a.writes || !Uses(a.indices, loop.var) || !Uses(a.indices, row->var)) continue;
    const Expr element = Load(a.buffer, a.indices);
    own.insert(Rewrite(element, Canonical));
    next.insert(
        Rewrite(Substitute(element, {{loop.var, Add(Ref(loop.var), Index(1))}}), Canonical));
  }
  // At least a third of the loads must be shared. Fewer, as in a 3-D stencil, do not make up for
  // reading more rows at once.
  const auto shared = std::ranges::count_if(own, [&](const Expr& e) { return next.contains(e); });
  return shared && 3 * shared >= std::ssize(own);
}

}  // namespace docc
