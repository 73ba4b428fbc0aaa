#include "compiler/analysis/scans.h"

#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"

namespace docc {
namespace {

class Slicer {
 public:
  explicit Slicer(const For& loop)
      : running_(RunningTotals(loop)), own_(Accesses::Of(loop.body).own_memory) {}

  std::optional<Block> Slice(Block::const_iterator next, Block::const_iterator end) {
    Block kept;
    for (; next != end; ++next) {
      const Stmt& stmt = *next;
      bool unknown = false;
      ForEachExpr(stmt, [&](const Expr& e) { unknown |= IsUnknown(e); });
      const Check* check = As<Check>(stmt);
      if (check && !unknown) {
        const std::optional<Block> rest = Slice(next + 1, end);
        if (!rest) return std::nullopt;
        kept.push_back(MakeStmt(If{check->condition, *rest}, stmt->location));
        // Inside a branch, the If does not cover the statements after the branch, so none may
        // follow.
        return depth_ ? (failed_ = true, kept) : kept;
      }
      if (failed_ && !check) return std::nullopt;
      if (unknown || !Matters(stmt)) {
        if (Matters(stmt) && !As<Let>(stmt)) return std::nullopt;
        if (As<Let>(stmt)) unknown_.insert(As<Let>(stmt)->var);
        written_.Add(Effects::Of(stmt));
        continue;
      }
      bool whole = true;
      ++depth_;
      kept.push_back(MapBlocks(stmt, [&](const Block& body) {
        const std::optional<Block> part = Slice(body.begin(), body.end());
        whole &= part.has_value();
        return part.value_or(Block{});
      }));
      --depth_;
      if (!whole) return std::nullopt;
    }
    return kept;
  }

 private:
  bool IsUnknown(const Expr& e) const {
    return Uses(e, unknown_) || written_.Disturbs(e) || Contains(e, [&](const Expr& part) {
             return part->buffer && running_.contains(part->buffer);
           });
  }

  bool Matters(const Stmt& stmt) const {
    return As<Let>(stmt) || As<Alloc>(stmt) ||
           std::ranges::any_of(Effects::Of(stmt).writes, [&](const Buffer& buffer) {
             return running_.contains(buffer) || own_.contains(buffer);
           });
  }

  Operations running_;
  BufferSet own_;
  VarSet unknown_;
  Effects written_;
  int depth_ = 0;
  bool failed_ = false;
};

// Lets the dependence test see that `out[count] = x; count += 1` never writes an element twice. All
// uses of `count` must be in one block that ends by raising it. They are changed to read the
// variable `number`. `next`, defined in that block, is the least value that it has in a later
// iteration.
bool Number(Block& body, const Buffer& count, const Var& number, const Var& next) {
  auto mentions = [&](const Stmt& stmt) { return Mentions(stmt, count); };
  const auto first = std::ranges::find_if(body, mentions);
  const auto last = std::ranges::find_if(body.rbegin(), body.rend(), mentions).base() - 1;
  if (const If* branch = As<If>(*first); branch && first == last) {
    If copy = *branch;
    if (Reads(copy.condition, count) || std::ranges::any_of(copy.else_body, mentions) ||
        !Number(copy.then_body, count, number, next)) {
      return false;
    }
    *first = MakeStmt(std::move(copy), (*first)->location);
    return true;
  }
  const Store* update = As<Store>(*last);
  if (!update || update->buffer != count || update->reduce != Op::kAdd ||
      update->value->range.lo < 1 || Effects::Of(Block(first, last)).writes.contains(count)) {
    return false;
  }
  body = RewriteExprs(
      body, [&](const Expr& e) { return e->buffer == count ? Cast(e->type, Ref(number)) : e; });
  body.insert(body.begin(), MakeStmt(Let{next, Add(Ref(number), Index(1))}, {}));
  body.insert(body.begin(), MakeStmt(Let{number, Cast(Type::kIndex, Load(count))}, {}));
  return true;
}

}  // namespace

Operations RunningTotals(const For& loop) {
  const Accesses accesses = Accesses::Of(loop.body);
  Operations running;
  for (const Access& a : accesses.list) {
    if (a.reduce && a.reduce != Op::kSum && a.buffer->IsScalar() &&
        !accesses.own_memory.contains(a.buffer))
      running.emplace(a.buffer, *a.reduce);
  }
  for (const Access& a : accesses.list) {
    if (a.writes && running.contains(a.buffer) && a.reduce != running[a.buffer])
      running.erase(a.buffer);
  }
  for (const auto& [scalar, op] : Reductions(loop)) running.erase(scalar);
  return running;
}

std::optional<Block> Contribution(const For& loop) {
  const bool is_plain = !Contains(loop.body, [](const Stmt& s) {
    return !As<Let>(s) && !As<Store>(s) && !As<If>(s) && !As<Check>(s) &&
           !(As<Alloc>(s) && As<Alloc>(s)->buffer->IsScalar());
  });
  return is_plain ? Slicer(loop).Slice(loop.body.begin(), loop.body.end()) : std::nullopt;
}

bool IsScan(const Stmt& stmt, const BufferSet& counts, const Facts& facts) {
  const For& loop = *As<For>(stmt);
  const Operations running = RunningTotals(loop), reductions = Reductions(loop);
  const std::vector<const For*> nest = PerfectNest(loop);
  if (running.empty() || !Contribution(*nest.back())) return false;
  Block model = nest.back()->body;
  std::vector<std::pair<Var, Var>> numbers;
  for (const auto& [scalar, op] : running) {
    const Var number = MakeVar("number", Type::kIndex, Interval{0, Wide{1} << 62});
    const Var next = MakeVar("next", Type::kIndex, number->range);
    if (counts.contains(scalar) && ByteSize(scalar->type) == 8 &&
        Number(model, scalar, number, next))
      numbers.emplace_back(number, next);
  }
  for (size_t k = nest.size(); k-- > 0;)
    model = {MakeStmt(For{nest[k]->var, nest[k]->begin, nest[k]->end, model}, {})};
  const Accesses accesses = Accesses::Of(model);
  const DependenceTest test(accesses, accesses, facts);
  Expr same = Bool(true);
  for (const auto& [number, next] : numbers) same = And(same, Le(Ref(next), test.InSecond(number)));
  auto is_total = [&](const Access& a, const Access&) {
    return running.contains(a.buffer) || reductions.contains(a.buffer);
  };
  for (const For* level : nest) {
    const Expr first = Ref(level->var), second = test.InSecond(level->var);
    if (test.AnyConflict(And(same, Lt(first, second)), is_total)) return false;
    same = And(same, Eq(first, second));
  }
  return true;
}

BufferSet Counts(const Function& function) {
  BufferSet counts, others;
  Walk(function.body, [&](const Stmt& stmt) {
    if (const Call* call = As<Call>(stmt))
      others.insert(call->results.begin(), call->results.end());
    const Store* store = As<Store>(stmt);
    if (!store || !store->buffer->IsScalar() || !IsInteger(store->buffer->type)) return;
    const bool counts_up = store->reduce.value_or(Op::kAdd) == Op::kAdd &&
                           Interval{0, 1 << 10}.Contains(store->value->range);
    (counts_up ? counts : others).insert(store->buffer);
  });
  std::erase_if(counts, [&](const Buffer& each) { return others.contains(each); });
  return counts;
}

}  // namespace docc
