#include "compiler/analysis/lanes.h"

#include <algorithm>
#include <bit>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/shortcuts.h"
#include "compiler/symbolic/linear.h"

namespace docc {

Lanes::Lanes(const For& loop, const Layouts& layouts) : loop_(loop), layouts_(layouts) {
  Walk(loop.body, [&](const Stmt& stmt) {
    if (const Buffer buffer = DeclaredBuffer(stmt)) privates_.insert(buffer);
    if (const Let* let = As<Let>(stmt); let && Varies(let->value)) varying_.insert(let->var);
  });
}

bool Lanes::Varies(const Expr& e) const {
  if (e->var) return e->var == loop_.var || varying_.contains(e->var);
  if (e->buffer && IsPrivate(e->buffer)) return true;
  return std::ranges::any_of(e->args, [&](const Expr& arg) { return Varies(arg); });
}

bool Lanes::Counts(const Expr& e) const {
  if (e->var) return e->var == loop_.var;
  if (e->op != Op::kCast || !IsInteger(e->type) || e->args[0]->type != Type::kIndex) return false;
  const Expr slope = IsIrregular(e) ? nullptr : Slope(e->args[0], loop_.var);
  return slope && AsInt(slope) == 1;
}

bool Lanes::IsIrregular(const Expr& e) const {
  return Contains(e, [&](const Expr& part) {
    return (part->var && varying_.contains(part->var)) || (part->buffer && Varies(part));
  });
}

Expr Lanes::Step(const Buffer& array, const std::vector<Expr>& indices) const {
  if (std::ranges::any_of(indices, [&](const Expr& e) { return IsIrregular(e); })) return nullptr;
  return layouts_.Step(array, indices, loop_.var);
}

BufferSet Lanes::Scattered() const {
  const Accesses accesses = Accesses::Of(loop_.body);
  BufferSet arrays;
  for (const Access& a : accesses.list) {
    auto scatters = [&](const Access& b) {
      return !MayAlias(a.buffer, b.buffer) || (Commute(a, b) && !Step(b.buffer, b.indices));
    };
    if (a.reduce && a.buffer->rank && std::ranges::all_of(accesses.list, scatters))
      arrays.insert(a.buffer);
  }
  return arrays;
}

void Lanes::ForEachVector(const std::function<void(const Expr&, bool)>& visit) const {
  const std::function<void(const Expr&, bool)> descend = [&](const Expr& e, bool stored) {
    if (!stored && !Varies(e)) return;
    visit(e, stored);
    if (Counts(e)) return;
    if (e->buffer && (e->buffer->IsScalar() || Step(e->buffer, e->args))) return;
    for (const Expr& arg : e->args) descend(arg, false);
  };
  Walk(loop_.body, [&](const Stmt& stmt) {
    if (const Store* store = As<Store>(stmt)) {
      // An accurate sum adds vectors in the type of its values, so its f64 total needs no vector.
      if (store->reduce != Op::kSum) descend(Load(store->buffer, store->indices), true);
      descend(store->value, false);
    } else if (const Check* check = As<Check>(stmt)) {
      descend(check->condition, false);
    } else {
      ForEachExpr(stmt, [&](const Expr& e) { descend(e, false); });
    }
  });
}

int Lanes::WidestValue() const {
  int widest = 1;
  ForEachVector([&](const Expr& e, bool) { widest = std::max(widest, ByteSize(e->type)); });
  return widest;
}

// When a check fails in some lane, scalar code runs those iterations again to find the first
// failure. So the vector code must not yet have overwritten anything that they read.
bool Lanes::CanReplayChecks() const {
  const Effects effects = Effects::Of(loop_.body);
  const bool nested = HasLoop(loop_.body);
  const auto reductions = Reductions(loop_);
  // Scalar code also replays a vector step whose `while` loop runs for long, and the reductions
  // that the step had updated would then be wrong.
  const bool repeats = Contains(loop_.body, [](const Stmt& stmt) { return As<Repeat>(stmt); });
  if (effects.checks && repeats && !reductions.empty()) return false;
  int checks_ahead = effects.checks;
  return !effects.checks || !Contains(loop_.body, [&](const Stmt& stmt) {
    checks_ahead -= As<Check>(stmt) != nullptr;
    const Store* store = As<Store>(stmt);
    if (!store || IsPrivate(store->buffer) || reductions.contains(store->buffer)) return false;
    return (checks_ahead || nested) && std::ranges::any_of(effects.reads, [&](const Buffer& read) {
             return MayAlias(read, store->buffer);
           });
  });
}

bool Lanes::HasVectorForm() const {
  // Vector code nests the statements after each exit one level deeper, and clang stops at 256.
  constexpr int kMaxExits = 64;
  int exits = 0;
  Walk(loop_.body, [&](const Stmt& stmt) { exits += As<Exit>(stmt) != nullptr; });
  if (exits > kMaxExits) return false;
  const bool nested = HasLoop(loop_.body);
  return CanReplayChecks() && !Contains(loop_.body, [&](const Stmt& stmt) {
           if (const For* inner = As<For>(stmt)) {
             return Varies(inner->begin) || Varies(inner->end) ||
                    inner->schedule != Schedule{CpuSchedule{.fixed = inner->cpu().fixed}};
           }
           if (const Alloc* alloc = As<Alloc>(stmt)) return !alloc->buffer->IsScalar();
           if (const Store* store = As<Store>(stmt)) {
             return store->reduce == Op::kSum && (nested || IsPrivate(store->buffer));
           }
           return !As<Let>(stmt) && !As<If>(stmt) && !As<Check>(stmt) && !As<Repeat>(stmt) &&
                  !As<Scope>(stmt) && !As<Exit>(stmt);
         });
}

std::optional<int> Lanes::VectorCost(int lanes, const Cpu& cpu) const {
  if (!HasVectorForm()) return std::nullopt;
  int cost = 1;
  bool rounds_twice = false;
  ForEachVector([&](const Expr& e, bool stored) {
    rounds_twice |= e->op == Op::kCast && e->type == Type::kF16 && e->args[0]->type != Type::kF32;
    if (e->buffer && !e->buffer->IsScalar()) {
      const Expr step = Step(e->buffer, e->args);
      const bool adjacent = step && std::abs(AsInt(step).value_or(0)) == 1;
      const bool is_shuffled = step && AsInt(step) == 2 && e->type != Type::kBool;
      if (step && !IsConst(step) && !stored && InsertsFromMemory(e->type, lanes)) {
        cost += lanes * 3 / 4;
        return;
      }
      // Other bytes take longer to put into their lanes than to work on one by one.
      if (!adjacent && ByteSize(e->type) == 1 && lanes >= 16) cost += lanes / 2;
      cost += adjacent      ? 1
              : is_shuffled ? 3
                            : lanes * (1 + stored + 3 * !step) + (!stored) * lanes / 2;
    } else if (!e->buffer) {
      cost += HasVectorInstruction(e, cpu) ? OwnCost(e) : lanes * (OwnCost(e) + 2);
    }
  });
  return rounds_twice ? std::nullopt : std::optional(cost);
}

int Lanes::ScalarCost() const {
  // A branch on data is sometimes mispredicted, which costs scalar code a few cycles on average.
  int cost = 1;
  ForEachVector([&](const Expr& e, bool) {
    // The C compiler also makes a branch of a select between two loads.
    const bool branches = e->op == Op::kSelect && e->type != Type::kIndex &&
                          std::ranges::all_of(e->args, &ExprNode::reads_memory);
    cost += OwnCost(e) + 4 * branches;
  });
  Walk(loop_.body, [&](const Stmt& stmt) {
    if (const If* branch = As<If>(stmt)) cost += 2 * branch->condition->reads_memory;
    if (const Store* store = As<Store>(stmt)) cost += 2 * store->buffer->IsScalar();
  });
  return cost;
}

bool Lanes::Gathers() const {
  auto gathers = [&](const For& loop) {
    if (HasLoop(loop.body)) return false;
    const Accesses accesses = Accesses::Of(loop.body);
    return std::ranges::any_of(accesses.list, [&](const Access& a) {
      const Expr element = Load(a.buffer, a.indices);
      const bool moves = Uses(element, loop.var) || Uses(element, accesses.vars);
      if (!moves || !Varies(element)) return false;
      const Expr step = Step(a.buffer, a.indices);
      return !step || std::abs(AsInt(step).value_or(0)) != 1;
    });
  };
  return gathers(loop_) ||
         Contains(loop_.body, [&](const Stmt& s) { return As<For>(s) && gathers(*As<For>(s)); });
}

bool Lanes::PrefersMaskedEnd(int lanes, const Cpu& cpu) const {
  if (!cpu.HasMaskedMoves() || !HasModestBounds(loop_) || Effects::Of(loop_.body).checks)
    return false;
  if (Cost(loop_.body) > kCostlyBody) return true;
  if (HasLoop(loop_.body)) {
    // Without masked moves, each step of the inner loops would take its lanes one by one.
    return std::ranges::all_of(Accesses::Of(loop_.body).list, [&](const Access& a) {
      return !Uses(a.indices, loop_.var) || a.writes || ByteSize(a.buffer->type) >= 4;
    });
  }
  return !Gathers() && std::ranges::all_of(Accesses::Of(loop_.body).list, [&](const Access& a) {
    return a.buffer->IsScalar() || (!a.writes && cpu.HasMaskedMoves(a.buffer->type, lanes));
  });
}

int Lanes::VectorsPerStoreOfBools(int lanes, const Cpu& cpu) const {
  const bool stores_bools = std::ranges::any_of(loop_.body, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (!store || store->buffer->type != Type::kBool || !store->buffer->rank) return false;
    const Expr step = Step(store->buffer, store->indices);
    return step && AsInt(step) == 1;
  });
  return stores_bools ? std::max(cpu.bools_per_store / lanes, 1) : 1;
}

bool Lanes::Diverges() const {
  return Contains(loop_.body, [](const Stmt& stmt) {
    return (As<For>(stmt) || As<Repeat>(stmt)) && Effects::Of(stmt).exits;
  });
}

std::optional<int> ShiftFor(const Expr& divisor) {
  const int64_t n = AsInt(divisor).value_or(0);
  if (n <= 0 || !std::has_single_bit<uint64_t>(n)) return std::nullopt;
  return std::countr_zero<uint64_t>(n);
}

bool HasVectorInstruction(const Expr& e, const Cpu& cpu) {
  if (IsFloatDivision(e)) return cpu.has_vector_math;
  switch (e->op) {
    case Op::kFloorDiv:
    case Op::kMod:
      // A shift, or a division of floats that are twice as wide.
      return ByteSize(e->type) <= 4 || ShiftFor(e->args[1]);
    case Op::kAddOverflows:
    case Op::kSubOverflows:
      return !IsUnsigned(e->args[0]->type);
    case Op::kMulOverflows:
    case Op::kBitLength:
    case Op::kMultiplier:
    case Op::kNextAfter:
    case Op::kTgamma:
    case Op::kLgamma:
      return false;
    case Op::kPow:
    case Op::kMantissa:
    case Op::kExponent:
      return cpu.has_vector_math;
    case Op::kMulHigh:
    case Op::kFma:
    case Op::kSqrt:
    case Op::kFloor:
    case Op::kCeil:
    case Op::kTrunc:
    case Op::kRint:
      return cpu.HasVectorInstruction(e->op);
    default:
      return cpu.has_vector_math || !IsLibraryFunction(e->op);
  }
}

}  // namespace docc
