#include "compiler/transforms/scatter.h"

#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/writer.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// What the loop writes outside itself.
struct Targets {
  std::vector<Buffer> stored, combined;
};

std::optional<Targets> TargetsOf(const For& loop) {
  const Accesses accesses = Accesses::Of(loop.body);
  const auto reductions = Reductions(loop);
  Targets targets;
  bool scatters = false;
  for (const Buffer& array : Effects::Of(loop.body).writes) {
    if (accesses.own_memory.contains(array) || reductions.contains(array)) continue;
    const Access& first = *std::ranges::find(accesses.list, array, &Access::buffer);
    if (!array->rank || array->overlaps_itself || (first.reduce && ByteSize(array->type) < 4))
      return std::nullopt;
    for (const Access& a : accesses.list) {
      if (!MayAlias(a.buffer, array)) continue;
      if (a.buffer != array || !a.writes || a.reduce != first.reduce) return std::nullopt;
      scatters |= std::ranges::any_of(
          a.indices, [&](const Expr& e) { return e->reads_memory || Uses(e, accesses.vars); });
    }
    (first.reduce ? targets.combined : targets.stored).push_back(array);
  }
  return scatters && !targets.stored.empty() ? std::optional(targets) : std::nullopt;
}

}  // namespace

std::optional<Block> OrderScatter(const Stmt& stmt, const Layouts& layouts) {
  const For& loop = *As<For>(stmt);
  if (HasLoop(loop.body) || Effects::Of(stmt).exits || !HasModestBounds(loop) || !Clone({stmt}))
    return std::nullopt;
  const std::optional<Targets> targets = TargetsOf(loop);
  if (!targets) return std::nullopt;
  BlockWriter out(stmt->location);
  std::map<Buffer, Buffer, ById> last;
  std::vector<Buffer> marks;
  for (const Buffer& array : targets->stored) {
    marks.push_back(last[array] = MakeBuffer("last", Type::kI64, array->rank));
    out.Add(Alloc{last[array], layouts.Of(array).shape});
  }
  const BufferSet own = Accesses::Of(loop.body).own_memory;
  auto pass = [&](const std::vector<Buffer>& totals, auto replace) {
    const Block body = Rewrite(loop.body, [&](const Stmt& s) {
      return As<Store>(s) && !own.contains(As<Store>(s)->buffer) ? replace(s, *As<Store>(s))
                                                                 : Block{s};
    });
    out.Add(*Clone({WithSchedule(WithBody(stmt, body),
                                 CpuSchedule{.parallel = true, .fixed = true, .totals = totals})}));
  };
  const Expr number = Cast(Type::kI64, Sub(Ref(loop.var), loop.begin));
  for (const auto& [op, value] :
       {std::pair{Op::kAnd, Number(Type::kI64, 0)}, std::pair{Op::kMax, number}}) {
    pass(marks, [&](const Stmt& s, const Store& store) -> Block {
      if (!last.contains(store.buffer)) return {};
      return {MakeStmt(Store{last[store.buffer], store.indices, value, op}, s->location)};
    });
  }
  pass(targets->combined, [&](const Stmt& s, const Store& store) -> Block {
    if (!last.contains(store.buffer)) return {s};
    return {MakeStmt(If{Eq(Load(last[store.buffer], store.indices), number), {s}}, s->location)};
  });
  return out.block();
}

}  // namespace docc
