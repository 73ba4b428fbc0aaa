#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/extremes.h"
#include "compiler/analysis/kernels.h"
#include "compiler/analysis/products.h"
#include "compiler/ir/writer.h"
#include "compiler/passes/gpu/kernel_planner.h"
#include "compiler/passes/gpu/passes.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/rename.h"
#include "compiler/transforms/scans.h"
#include "compiler/transforms/scatter.h"

namespace docc {
namespace {

// A loop with fewer iterations stays on the host, and the loops inside it become the kernels.
constexpr int kFewGroups = 16;
// The multiply-adds of a product that is known to be too small for the library.
constexpr int kSmallProduct = 4096;
constexpr int kLeastChunk = 2048;
constexpr int kMaxBatchedRank = 8;

bool IsProduct(const Stmt& stmt) { return As<Contract>(stmt); }

// c += (s * a) * b   =>   t = s * a; c += t * b
// The libraries apply their factor to the sums, which may have overflowed by then.
Block WithScaleApplied(const Stmt& stmt) {
  Contract product = *As<Contract>(stmt);
  if (product.scaled == Contract::kNeither || product.a->type != product.c->type) return {stmt};
  const bool is_a = product.scaled == Contract::kA;
  Expr& operand = is_a ? product.a : product.b;
  const Axis &down = is_a ? product.row : product.inner,
             &across = is_a ? product.inner : product.column;
  const Buffer scaled = MakeBuffer("scaled", operand->type, 2);
  const std::vector<Expr> shape{Max(Length(down), Index(0)), Max(Length(across), Index(0))};
  BlockWriter out(stmt->location), copy(stmt->location);
  out.Add(Alloc{scaled, shape});
  copy.Loop("i", Index(0), shape[0], {}, [&](BlockWriter& row, const Expr& i) {
    row.Loop("j", Index(0), shape[1], {}, [&](BlockWriter& in, const Expr& j) {
      const Substitution at{{down.var, Add(down.begin, i)}, {across.var, Add(across.begin, j)}};
      in.Add(Store{scaled, {i, j}, Mul(product.alpha, Substitute(operand, at))});
    });
  });
  // Without the third axis, the program reads no element of the operand.
  const Axis& third = is_a ? product.column : product.row;
  out.Add(If{Lt(third.begin, third.end), copy.block()});
  operand = Load(scaled, {Sub(Ref(down.var), down.begin), Sub(Ref(across.var), across.begin)});
  product.alpha = Number(operand->type, 1);
  product.scaled = Contract::kNeither;
  out.Add(std::move(product));
  return out.block();
}

class Mapper {
 public:
  Mapper(const Function& function, const Options& options)
      : planner_(function, options), options_(options) {}

  // A sequential loop may get two versions, chosen at run time: one kernel with a single group, or
  // a launch in each step. `may_fork` is false inside such a loop, so that the versions do not
  // multiply.
  Block Visit(const Block& block, const Facts& start, bool may_fork) {
    return MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) -> Block {
      if (IsLaunch(stmt)) return {stmt};
      if (IsBrief({stmt}, kFewGpuIterations)) return Unscheduled({stmt});
      return As<For>(stmt) ? VisitLoop(stmt, facts, may_fork)
                           : Block{Descend(stmt, facts, may_fork)};
    });
  }

 private:
  Stmt Descend(const Stmt& stmt, const Facts& facts, bool may_fork) {
    const Stmt inside = MapBlocks(stmt, facts, [&](const Block& body, const Facts& known) {
      return Visit(body, known, may_fork);
    });
    return As<For>(stmt) ? WithSchedule(inside, {}) : inside;
  }

  Block VisitNew(const Block& block, const Facts& facts, bool may_fork) {
    planner_.layouts.Learn(block);
    return Visit(block, facts, may_fork);
  }

  Block VisitLoop(const Stmt& stmt, const Facts& facts, bool may_fork) {
    if (Contains(As<For>(stmt)->body, IsProduct)) return AroundProducts(stmt, facts, may_fork);
    if (const auto atomics = planner_.AtomicsForParallel(stmt, facts)) {
      const std::optional<Stmt> kernel = planner_.OverGrid(stmt, *atomics, facts);
      if (kernel && !HasBetterGridInside(*As<For>(*kernel))) return {*kernel};
    } else if (const std::optional<Stmt> scan = planner_.AsScan(stmt, facts)) {
      const Block kernels = ScanInChunks(*scan, options_.BlockSize(kLeastChunk));
      planner_.layouts.Learn(kernels);
      return kernels;
    } else if (const auto passes = OrderScatter(Flatten(stmt), planner_.layouts)) {
      return VisitNew(*passes, facts, may_fork);
    }
    const std::optional<Stmt> group = may_fork ? planner_.InOneGroup(stmt, facts) : std::nullopt;
    const Expr small = group ? IsSmallWork(*group) : Bool(false);
    if (IsTrue(small)) return {*group};
    const std::optional<Block> copy = IsFalse(small) ? std::nullopt : Clone({stmt});
    if (!copy) return {Descend(stmt, facts, may_fork)};
    planner_.layouts.Learn(*copy);
    return {MakeStmt(If{small, {*group}, {Descend((*copy)[0], facts, false)}}, stmt->location)};
  }

  static bool HasBetterGridInside(const For& kernel) {
    const std::vector<const For*> lanes = LaneLoops(kernel.body);
    double groups = 1;
    for (const Expr& length : Lengths(SharedNest(kernel))) groups *= length->range.hi;
    const bool is_tiled = std::ranges::all_of(lanes, [](auto* loop) { return IsConst(loop->end); });
    auto is_a_plane = [](const For* loop) {
      return SharedNest(*loop).size() > 1 && loop->gpu()->atomics.empty();
    };
    return !is_tiled && (groups < kFewGroups || (!kernel.gpu()->atomics.empty() &&
                                                 std::ranges::any_of(lanes, is_a_plane)));
  }

  // The condition under which the kernel's steps are so small that one group with barriers beats a
  // launch for each step. Two versions take longer to compile, so it is a constant unless each step
  // is a single loop.
  Expr IsSmallWork(const Stmt& kernel) const {
    const Extremes extremes({kernel});
    Expr small = Bool(true);
    for (const For* loop : LaneLoops({kernel})) {
      const Expr fits =
          Le(extremes.Volume({MakeStmt(*loop, {})}), Real(options_.At(kernel).gpu_min_work));
      if (!IsConst(fits) && !IsBrief(loop->body, kFewGpuIterations)) return Bool(false);
      small = And(small, fits);
    }
    return small;
  }

  Block AroundProducts(const Stmt& stmt, const Facts& facts, bool may_fork) {
    const Block& body = As<For>(stmt)->body;
    const size_t position = std::ranges::find_if(body, IsProduct) - body.begin();
    const std::optional<Isolation> parts = position < body.size() && IsParallel(stmt, facts)
                                               ? Isolate(stmt, position, kMaxBatchedRank, facts)
                                               : std::nullopt;
    const For* loop = parts ? As<For>(parts->loop) : nullptr;
    const auto batch =
        loop ? AsBatch({loop->var, loop->begin, loop->end}, *As<Contract>(loop->body[0]))
             : std::nullopt;
    if (!batch) return {Descend(stmt, facts, may_fork)};
    Block split = parts->before;
    split.push_back(MakeStmt(*batch, stmt->location));
    Append(split, parts->after);
    return VisitNew(split, facts, may_fork);
  }

  KernelPlanner planner_;
  const Options& options_;
};

}  // namespace

void MapToGpu(Function& function, const Options& options) {
  function.body = Rewrite(function.body, [](const Stmt& stmt) -> Block {
    if (!IsProduct(stmt)) return {stmt};
    return IsBrief({stmt}, kSmallProduct) ? Unscheduled({stmt}) : WithScaleApplied(stmt);
  });
  function.body = Mapper(function, options).Visit(function.body, Facts::AtEntry(function), true);
}

}  // namespace docc
