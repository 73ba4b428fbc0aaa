#include "compiler/transforms/strips.h"

#include <algorithm>

#include "compiler/ir/writer.h"
#include "compiler/transforms/rename.h"

namespace docc {

void Pipeline::Margin::Cover(const Margin& other, int64_t offset) {
  before = std::max(before, other.before - offset);
  after = std::max(after, other.after + offset);
}

std::optional<Pipeline> Pipeline::Of(const Block& statements, const Block& temporaries) {
  std::optional<Stages> stages = Stages::Of(statements, {});
  if (!stages) return std::nullopt;
  Pipeline result(std::move(*stages));
  for (const Stmt& alloc : temporaries) {
    if (!result.stages_.dimensions.contains(DeclaredBuffer(alloc))) return std::nullopt;
    result.array_margins_[DeclaredBuffer(alloc)];
  }
  result.temporaries_ = temporaries;
  auto& margins = result.array_margins_;
  result.stage_margins_.resize(statements.size());
  // From the last stage back, each must compute all that those after it read.
  for (size_t k = statements.size(); k-- > 0;) {
    const Stage& stage = result.stages_.list[k];
    Margin& margin = result.stage_margins_[k];
    for (const Stage::Touch& touch : stage.touches) {
      const bool temporary = margins.contains(touch.array);
      if ((touch.writes || !temporary) && touch.offset != 0) return std::nullopt;
      if (touch.writes && temporary) margin.Cover(margins.at(touch.array), 0);
    }
    if (margin.before || margin.after) {
      const bool lasting = Contains(Block{stage.stmt}, [&](const Stmt& stmt) {
        const Store* store = As<Store>(stmt);
        return store && !result.stages_.dimensions.contains(store->buffer) &&
               (!stage.shift || result.stages_.reductions.contains(store->buffer));
      });
      auto is_shared = [&](const Stage::Touch& touch) { return !margins.contains(touch.array); };
      if (lasting || std::ranges::any_of(stage.touches, is_shared)) return std::nullopt;
    }
    for (const Stage::Touch& touch : stage.touches) {
      if (margins.contains(touch.array)) margins.at(touch.array).Cover(margin, touch.offset);
    }
  }
  return result;
}

int64_t Pipeline::overlap() const {
  int64_t most = 0;
  for (const Margin& margin : stage_margins_) most = std::max(most, margin.before + margin.after);
  return most;
}

Block Pipeline::InStrips(const Expr& height, bool parallel) const {
  BlockWriter out(stages_.list.back().stmt->location);
  const Expr first = out.Name("first", stages_.First()), last = out.Name("last", stages_.Last());
  const Expr rows = out.Name("rows", Min(height, Max(Sub(last, first), Index(1))));
  const CpuSchedule schedule{.parallel = parallel, .fixed = true};
  out.Loop("strip", Index(0), CeilDiv(Sub(last, first), rows), schedule,
           [&](auto& in, auto& strip) {
             const Expr from = in.Name("from", Add(first, Mul(strip, rows))), to = Add(from, rows);
             Block work;
             for (size_t k = 0; k < stages_.list.size(); ++k) {
               const Margin& margin = stage_margins_[k];
               work.push_back(stages_.list[k].OnRows(Sub(from, Index(margin.before)),
                                                     Add(to, Index(margin.after))));
             }
             for (const Stmt& stmt : temporaries_) {
               const Buffer& old = DeclaredBuffer(stmt);
               const Buffer own = MakeBuffer(old->name, old->type, old->rank);
               const Margin& margin = array_margins_.at(old);
               const int d = stages_.dimensions.at(old);
               std::vector<Expr> shape = As<Alloc>(stmt)->shape;
               shape[d] = Add(rows, Index(margin.before + margin.after));
               in.Add(Alloc{own, std::move(shape)});
               work = Redirect(work, old, own, [&](std::vector<Expr> indices) {
                 indices[d] = Add(Sub(indices[d], from), Index(margin.before));
                 return indices;
               });
             }
             in.Add(work);
           });
  return out.block();
}

}  // namespace docc
