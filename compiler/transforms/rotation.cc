#include "compiler/transforms/rotation.h"

#include <algorithm>
#include <numeric>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/writer.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

constexpr int kMaxPeriod = 3;

using BufferMap = std::map<Buffer, Buffer, ById>;

void WriteCopy(BlockWriter& out, const Buffer& to, const Buffer& from, const Layout& layout,
               std::vector<Expr> at) {
  if (std::ssize(at) == to->rank) return out.Add(Store{to, at, Load(from, at)});
  out.Loop("i", Index(0), layout.shape[at.size()], {}, [&](BlockWriter& inside, const Expr& i) {
    at.push_back(i);
    WriteCopy(inside, to, from, layout, at);
  });
}

// A role is a buffer name in the body whose memory changes from one iteration to the next: a view
// of a slot, or a new array that the iteration binds to a slot.
class Rotation {
 public:
  Rotation(const Stmt& stmt, const Layouts& layouts)
      : stmt_(stmt), loop_(*As<For>(stmt)), layouts_(layouts), before_(stmt->location) {}

  std::optional<Unrotated> Run() {
    if (!HasModestBounds(loop_) || !Sort() || !Link() || !FindMemory()) return std::nullopt;
    const Expr period = Index(period_), steps = Length(loop_);
    BlockWriter loop(stmt_->location), after(stmt_->location);
    loop.Loop("round", Index(0), CeilDiv(steps, period), {}, [&](auto& out, const Expr& round) {
      for (int k = 0; k < period_; ++k) {
        const Expr step = Add(loop_.begin, Add(Mul(period, round), Index(k)));
        out.Add(If{k ? Lt(step, loop_.end) : Bool(true), Step(step)});
        Advance();
      }
    });
    for (int k = 0; k < period_; ++k) {
      BlockWriter binds(stmt_->location);
      for (const auto& [slot, view] : views_) binds.Add(Bind{slot, memory_.at(view), Index(0)});
      after.Add(If{Eq(Apply(Op::kMod, {steps, period}), Index(k)), binds.block()});
      Advance();
    }
    return Unrotated{before_.block(), loop.block()[0], after.block(), min_steps_};
  }

 private:
  // Takes the views and the binds out of the body.
  bool Sort() {
    for (const Stmt& stmt : loop_.body) {
      const View* view = As<View>(stmt);
      if (view && view->base->is_slot) {
        if (AsInt(view->offset) != 0 || !binds_.empty()) return false;
        if (!views_.emplace(view->base, view->buffer).second) return false;
        before_.Add(Block{stmt});
      } else if (const Bind* bind = As<Bind>(stmt)) {
        if (AsInt(bind->offset) != 0 || !binds_.emplace(bind->slot, bind->base).second)
          return false;
      } else {
        work_.push_back(stmt);
      }
    }
    const Effects effects = Effects::Of(work_);
    written_ = effects.writes;
    return !binds_.empty() && binds_.size() == views_.size() && !effects.opaque && !effects.exits &&
           Clone(work_).has_value();
  }

  // Finds for each role the one whose memory it takes over in the next iteration.
  bool Link() {
    BufferSet taken;
    for (const auto& [slot, base] : binds_) {
      if (!views_.contains(slot) || !taken.insert(base).second) return false;
      heirs_[views_.at(slot)] = base;
    }
    const VarSet local = Accesses::Of({stmt_}).vars;
    for (const auto& [view, base] : heirs_) {
      if (base->is_slot) return false;
      const Layout &a = layouts_.Of(view), &b = layouts_.Of(base);
      const bool varies = std::ranges::any_of(a.shape, [&](auto& e) { return Uses(e, local); });
      if (varies || !Same(a.shape, b.shape) || !a.strides.empty() || !b.strides.empty())
        return false;
      if (heirs_.contains(base)) continue;
      if (!std::erase_if(work_,
                         [&](const Stmt& s) { return As<Alloc>(s) && DeclaredBuffer(s) == base; }))
        return false;
    }
    // If no slot is bound to a view, its memory is free after the iteration. The new array at the
    // other end of its chain of roles reuses that memory, which closes the ring.
    for (const auto& [slot, view] : views_) {
      if (taken.contains(view)) continue;
      Buffer last = view;
      for (int steps = 1; heirs_.contains(last); last = heirs_.at(last)) {
        in_ring_.insert(last);
        min_steps_ = std::max(min_steps_, ++steps);
      }
      fresh_.insert(last);
      heirs_[last] = view;
    }
    for (const auto& [role, from] : heirs_) {
      int length = 1;
      for (Buffer next = from; next != role; next = heirs_.at(next)) ++length;
      period_ = std::lcm(period_, length);
    }
    return period_ <= kMaxPeriod;
  }

  bool FindMemory() {
    for (const auto& [role, from] : heirs_) {
      memory_[role] = role;
      if (!in_ring_.contains(role) && !fresh_.contains(role)) continue;
      // The ring holds a copy of the array, which would not see writes to the original.
      auto is_twin = [&](const Buffer& b) { return MayAlias(b, role); };
      if (in_ring_.contains(role) && std::ranges::any_of(written_, is_twin)) return false;
      const Buffer own = memory_[role] = MakeBuffer(role->name, role->type, role->rank);
      before_.Add(Alloc{own, layouts_.Of(role).shape});
      if (in_ring_.contains(role)) WriteCopy(before_, own, role, layouts_.Of(role), {});
    }
    // The body must not reach the memory of a rotating role through an alias, which would not
    // rotate.
    const BufferSet used = Effects::Of(work_).mentions;
    return std::ranges::none_of(memory_, [&](const auto& entry) {
      return std::ranges::any_of(used, [&](const Buffer& other) {
        return other != entry.second && MayAlias(other, entry.second) &&
               heirs_.at(entry.first) != entry.first;
      });
    });
  }

  void Advance() {
    const BufferMap old = memory_;
    for (const auto& [role, from] : heirs_) memory_[role] = old.at(from);
  }

  Block Step(const Expr& step) const {
    Block body = *Clone(work_, {{loop_.var, step}});
    BufferMap placeholders;
    // Renaming goes through placeholders, as one role's memory may be another role's name.
    for (const auto& [role, memory] : memory_) {
      const Buffer placeholder = MakeBuffer(role->name, role->type, role->rank);
      placeholders[placeholder] = memory;
      body = Redirect(body, role, placeholder);
    }
    for (const auto& [placeholder, memory] : placeholders)
      body = Redirect(body, placeholder, memory);
    return body;
  }

  const Stmt& stmt_;
  const For& loop_;
  const Layouts& layouts_;
  BlockWriter before_;
  Block work_;
  BufferSet written_;
  BufferMap views_, binds_;   // By slot.
  BufferMap heirs_, memory_;  // By role.
  BufferSet fresh_, in_ring_;
  int period_ = 1;
  int min_steps_ = 1;
};

}  // namespace

std::optional<Unrotated> Unrotate(const Stmt& loop, const Layouts& layouts) {
  return Rotation(loop, layouts).Run();
}

}  // namespace docc
