#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/cpu/passes.h"

namespace docc {
namespace {

// The values that each lane adds without compensation. NumPy's pairwise sum adds as many in a row.
constexpr int64_t kChain = 16;

// for i { s sum= x }   =>   for block { part = 0; for i in block { part += x }; s sum= part }
Block BlockLoop(const Stmt& stmt, const Facts&) {
  const For& loop = *As<For>(stmt);
  if (HasLoop(loop.body) || Effects::Of(loop.body).exits) return {stmt};
  auto make = [&](StmtNode::Kind kind) { return MakeStmt(std::move(kind), stmt->location); };
  const auto reductions = Reductions(loop);
  Block before, after;
  const Block body = Rewrite(loop.body, [&](const Stmt& inner) -> Block {
    const Store* store = As<Store>(inner);
    if (!store || store->reduce != Op::kSum || !reductions.contains(store->buffer)) return {inner};
    const Buffer part = MakeBuffer("part", store->value->type, 0);
    Append(before, {make(Alloc{part}), make(Store{part, {}, Identity(Op::kAdd, part->type)})});
    after.push_back(make(Store{store->buffer, {}, Load(part), Op::kSum}));
    return {MakeStmt(Store{part, {}, store->value, Op::kAdd}, inner->location)};
  });
  if (before.empty()) return {stmt};
  const CpuSchedule& schedule = loop.cpu();
  const int64_t size = kChain * schedule.lanes * schedule.unroll;
  const Expr count = CeilDiv(Length(loop), Index(size));
  const Var block = MakeCounter("block", Index(0), count);
  const Expr first = Add(loop.begin, Mul(Index(size), Ref(block)));
  before.push_back(make(For{
      loop.var, first, Min(Add(first, Index(size)), loop.end), body,
      CpuSchedule{.lanes = schedule.lanes, .unroll = schedule.unroll, .masked = schedule.masked}}));
  Append(before, after);
  return {make(For{block, Index(0), count, std::move(before),
                   CpuSchedule{.parallel = schedule.parallel, .totals = schedule.totals}})};
}

}  // namespace

void BlockSums(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, {}, BlockLoop);
}

}  // namespace docc
