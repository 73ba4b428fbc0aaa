#include "compiler/analysis/stages.h"

#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr int64_t kMaxOffset = 16;

Var CounterOf(const Stmt& stmt) { return As<For>(stmt) ? As<For>(stmt)->var : nullptr; }

class Finder {
 public:
  Finder(const Block& statements, const VarSet& varying)
      : statements_(statements), varying_(varying) {}

  std::optional<Stages> Run() {
    for (const Stmt& stmt : statements_) {
      if (!Survey(stmt)) return std::nullopt;
    }
    for (const Buffer& a : written_) {
      auto is_twin = [&](const auto& b) { return b.first != a && MayAlias(a, b.first); };
      if (a->overlaps_itself || std::ranges::any_of(users_, is_twin)) return std::nullopt;
    }
    for (size_t k = 0; k < statements_.size(); ++k) {
      if (!Describe(statements_[k], accesses_[k])) return std::nullopt;
    }
    if (std::ranges::none_of(result_.list, [](auto& s) { return bool(s.shift); }))
      return std::nullopt;
    return std::move(result_);
  }

 private:
  bool Survey(const Stmt& stmt) {
    const For* loop = As<For>(stmt);
    if (!As<Store>(stmt) && !(loop && HasModestBounds(*loop))) return false;
    const Effects effects = Effects::Of(stmt);
    if (Contains(Block{stmt}, IsScheduled) || effects.checks || effects.exits || effects.opaque ||
        Contains(Block{stmt}, [](const Stmt& s) { return As<Call>(s); })) {
      return false;
    }
    Accesses& accesses = accesses_.emplace_back(Accesses::Of({stmt}));
    if (!accesses.views.empty()) return false;
    std::erase_if(accesses.list, [&](auto& a) { return accesses.own_memory.contains(a.buffer); });
    for (const Access& access : accesses.list) {
      users_[access.buffer].insert(stmt.get());
      if (access.writes) written_.insert(access.buffer);
      for (int d = 0; loop && d < access.buffer->rank; ++d) {
        if (!Uses(access.indices[d], loop->var)) continue;
        int& dimension = result_.dimensions.try_emplace(access.buffer, d).first->second;
        dimension = std::min(dimension, d);
      }
    }
    return true;
  }

  // The subscript that gives the row, or null.
  Expr RowOf(const Access& access) const {
    const auto found = result_.dimensions.find(access.buffer);
    return found == result_.dimensions.end() ? nullptr : access.indices[found->second];
  }

  // The stage is at the row of its first write, or failing that, of its first read.
  Expr Position(const Accesses& accesses) const {
    for (const bool writes : {true, false}) {
      for (const Access& access : accesses.list) {
        const bool counts = access.writes == writes && written_.contains(access.buffer);
        if (counts && RowOf(access)) return RowOf(access);
      }
    }
    return nullptr;
  }

  bool Describe(const Stmt& stmt, const Accesses& accesses) {
    const Expr position = Position(accesses);
    if (!position) return false;
    Stage stage{stmt, position, Add(position, Index(1))};
    if (const Var counter = CounterOf(stmt); counter && Uses(position, counter)) {
      stage.shift = Canonical(Sub(position, Ref(counter)));
      stage.first = Canonical(Add(As<For>(stmt)->begin, stage.shift));
      stage.last = Canonical(Add(As<For>(stmt)->end, stage.shift));
    }
    for (const Expr& e : {stage.first, stage.last, stage.shift ? stage.shift : position}) {
      if (e->reads_memory || Uses(e, accesses.vars) || Uses(e, varying_)) return false;
    }
    if (!HasModestBounds(For{nullptr, stage.first, stage.last})) return false;
    for (const Access& access : accesses.list) {
      if (written_.contains(access.buffer) && !Record(access, position, stage)) return false;
    }
    if (stage.shift && Distance(stage, stage) > 0) return false;
    result_.list.push_back(std::move(stage));
    return true;
  }

  bool Record(const Access& access, const Expr& position, Stage& stage) {
    const Buffer& buffer = access.buffer;
    if (const Expr row = RowOf(access)) {
      const std::optional<int64_t> offset = ConstantDifference(row, position);
      if (!offset || std::abs(*offset) > kMaxOffset) return false;
      stage.touches.push_back({buffer, *offset, access.writes});
      return true;
    }
    // No row distance describes a buffer that no sweep follows, so only one stage may use it.
    if (users_.at(buffer).size() > 1) return false;
    if (!stage.shift) return !buffer->IsScalar();
    result_.reductions.insert(buffer);
    return Reductions(*As<For>(stage.stmt)).contains(buffer);
  }

  const Block& statements_;
  const VarSet& varying_;
  std::vector<Accesses> accesses_;
  std::map<Buffer, std::set<const StmtNode*>, ById> users_;
  BufferSet written_;
  Stages result_;
};

template <typename Pick>
Expr Extreme(const std::vector<Stage>& stages, Expr Stage::* bound, Pick pick) {
  std::vector<Expr> rivals;
  for (const Stage& stage : stages) {
    const Expr& e = stage.*bound;
    const auto near =
        std::ranges::find_if(rivals, [&](auto& r) { return ConstantDifference(r, e).has_value(); });
    if (near == rivals.end()) {
      rivals.push_back(e);
    } else {
      *near = Canonical(Add(*near, pick(Index(0), Canonical(Sub(e, *near)))));
    }
  }
  Expr result = rivals[0];
  for (const Expr& e : rivals) result = pick(result, e);
  return result;
}

}  // namespace

Stmt Stage::OnRows(const Expr& from, const Expr& to) const {
  if (!shift) return MakeStmt(If{And(Le(from, first), Lt(first, to)), {stmt}}, stmt->location);
  const For& loop = *As<For>(stmt);
  return WithBounds(stmt, Max(loop.begin, Sub(from, shift)), Min(loop.end, Sub(to, shift)));
}

std::optional<int64_t> Distance(const Stage& a, const Stage& b) {
  std::optional<int64_t> most;
  for (const Stage::Touch& x : a.touches) {
    for (const Stage::Touch& y : b.touches) {
      if (x.array != y.array || !(x.writes || y.writes)) continue;
      most = std::max(most.value_or(0), std::abs(x.offset - y.offset));
    }
  }
  return most;
}

std::optional<Stages> Stages::Of(const Block& statements, const VarSet& varying) {
  return Finder(statements, varying).Run();
}

void Stages::Confine(const Layouts& layouts) {
  std::set<Expr, ByStructure> extents;
  for (const Stage& stage : list) {
    for (const Stage::Touch& touch : stage.touches)
      extents.insert(layouts.Of(touch.array).shape[dimensions.at(touch.array)]);
  }
  Expr rows = Index(1);
  for (const Expr& extent : extents) rows = Max(rows, extent);
  for (Stage& stage : list) {
    if (stage.shift) continue;
    stage.first = Min(Max(stage.first, Index(0)), Sub(rows, Index(1)));
    stage.last = Add(stage.first, Index(1));
  }
  end = Add(rows, Index(kMaxOffset));
}

Expr Stages::First() const {
  const Expr first = Extreme(list, &Stage::first, Min);
  return end ? Max(first, Index(-kMaxOffset)) : first;
}

Expr Stages::Last() const {
  const Expr last = Extreme(list, &Stage::last, Max);
  return end ? Min(last, end) : last;
}

Expr Stages::RowBytes(const Layouts& layouts) const {
  // In floating point, as the extents of an array without rows may be anything.
  std::map<Expr, int, ByStructure> bytes_by_count;
  for (const auto& [array, dimension] : dimensions) {
    Expr count = Number(Type::kF64, 1);
    for (int d = 0; d < array->rank; ++d) {
      if (d != dimension) count = Mul(count, Cast(Type::kF64, layouts.Of(array).shape[d]));
    }
    bytes_by_count[count] += ByteSize(array->type);
  }
  Expr total = Real(-0.0);
  for (const auto& [count, bytes] : bytes_by_count) {
    total = Add(total, Mul(Number(Type::kF64, bytes), count));
  }
  return total;
}

}  // namespace docc
