#include "compiler/transforms/scans.h"

#include <algorithm>

#include "compiler/analysis/extremes.h"
#include "compiler/analysis/latency.h"
#include "compiler/analysis/regrouping.h"
#include "compiler/analysis/scans.h"
#include "compiler/ir/writer.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

constexpr int kMaxChunks = 2048;

}  // namespace

std::optional<Stmt> WithRunningScalar(const Stmt& stmt, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  const Block body = RewriteExprs(loop.body, Canonical);
  const Store* store = body.empty() ? nullptr : As<Store>(body.back());
  if (!store || !store->buffer->rank || !std::all_of(body.begin(), body.end() - 1, DeclaredVar) ||
      Uses(Load(store->buffer, store->indices), Accesses::Of(body).vars) ||
      std::ranges::any_of(store->indices, &ExprNode::reads_memory)) {
    return std::nullopt;
  }
  Expr value = Combined(*store, Load(store->buffer, store->indices), false);
  if (value->op == Op::kFma) value = Add(Mul(value->args[0], value->args[1]), value->args[2]);
  if (!MayRegroup(value->op, value->type)) return std::nullopt;
  const Expr earlier = StoredEarlier(*store, loop.var, 1);
  const bool commutes = value->op != Op::kPickMin && value->op != Op::kPickMax;
  const int side = Same(value->args[0], earlier)               ? 0
                   : commutes && Same(value->args[1], earlier) ? 1
                                                               : -1;
  if (side < 0) return std::nullopt;

  const Buffer total = MakeBuffer("running", value->type, 0);
  BlockWriter inside(stmt->location), out(stmt->location);
  inside.Add(Block(body.begin(), body.end() - 1));
  inside.Add(Store{total, {}, value->args[1 - side], value->op});
  inside.Add(Store{store->buffer, store->indices, Load(total)});
  const Stmt scan = WithBody(stmt, inside.block());
  if (!IsScan(scan, {}, facts)) return std::nullopt;
  out.Add(Alloc{total});
  out.Add(Store{total, {}, Substitute(earlier, {{loop.var, loop.begin}})});
  out.Add(Block{scan});
  return MakeStmt(If{Lt(loop.begin, loop.end), out.block()}, stmt->location);
}

Stmt Flatten(const Stmt& stmt) {
  const std::vector<const For*> nest = PerfectNest(*As<For>(stmt));
  if (nest.size() == 1 || !IsRectangular(nest) ||
      !std::ranges::all_of(nest, [](auto* loop) { return HasModestBounds(*loop); })) {
    return stmt;
  }
  std::vector<Expr> lengths = Lengths(nest);
  Expr real = Number(Type::kF64, 1);
  for (Expr& length : lengths) real = Mul(real, Cast(Type::kF64, length = Max(length, Index(0))));
  // The product of the lengths is capped so that it cannot overflow. No longer loop would finish.
  const Expr most = Real(0x1p52);
  const Expr total =
      Max(Min(Cast(Type::kIndex, Min(real, most)), Index(int64_t{1} << 52)), Index(0));
  BlockWriter out(stmt->location);
  out.Loop("flat", Index(0), total, {}, [&](BlockWriter& inside, Expr rest) {
    for (size_t k = nest.size(); k-- > 0;) {
      const Expr length = Max(lengths[k], Index(1));
      inside.Add(
          Let{nest[k]->var, Add(nest[k]->begin, k ? Apply(Op::kMod, {rest, length}) : rest)});
      rest = FloorDiv(rest, length);
    }
    inside.Add(nest.back()->body);
  });
  return out.block()[0];
}

Block ScanInChunks(const Stmt& stmt, int64_t least_chunk) {
  const For& loop = *As<For>(stmt);
  const Operations running = RunningTotals(loop);
  const Expr length = Max(Lengths({&loop})[0], Index(0));
  BlockWriter out(stmt->location);
  const Expr size = out.Name("size", Max(CeilDiv(length, Index(kMaxChunks)), Index(least_chunk)));
  const Expr chunks = out.Name("chunks", CeilDiv(length, size));
  std::map<Buffer, Buffer, ById> totals;
  for (const auto& [scalar, op] : running) {
    totals[scalar] = MakeBuffer("totals", scalar->type, 1);
    out.Add(Alloc{totals[scalar], {chunks}});
  }
  auto by_chunks = [&](Block body, bool sums) {
    out.Loop(
        "chunk", Index(0), chunks, GpuSchedule{GpuSchedule::kGrid},
        [&](BlockWriter& in, const Expr& chunk) {
          BlockWriter after(stmt->location);
          const GpuSchedule lanes{sums ? GpuSchedule::kLanes : GpuSchedule::kScan};
          for (const auto& [scalar, op] : running) {
            const Buffer own = MakeBuffer(scalar->name, scalar->type, 0);
            body = Redirect(body, scalar, own);
            in.Add(Alloc{own});
            in.Add(Store{own, {}, sums ? Identity(op, own->type) : Load(totals[scalar], {chunk})});
            if (sums) after.Add(Store{totals[scalar], {chunk}, Load(own)});
          }
          const Expr first = Add(loop.begin, Mul(size, chunk));
          in.Add(
              *Clone({MakeStmt(For{loop.var, first, Min(Add(first, size), loop.end), body, lanes},
                               stmt->location)}));
          in.Add(after.block());
        });
  };
  by_chunks(*Contribution(loop), true);
  out.Loop("once", Index(0), Index(1), GpuSchedule{GpuSchedule::kGrid},
           [&](BlockWriter& once, const Expr&) {
             once.Loop("chunk", Index(0), chunks, GpuSchedule{GpuSchedule::kScan},
                       [&](BlockWriter& in, const Expr& chunk) {
                         for (const auto& [scalar, op] : running) {
                           const Expr own = in.Name("total", Load(totals[scalar], {chunk}));
                           in.Add(Store{totals[scalar], {chunk}, Load(scalar)});
                           in.Add(Store{scalar, {}, own, op});
                         }
                       });
           });
  by_chunks(loop.body, false);
  return out.block();
}

}  // namespace docc
