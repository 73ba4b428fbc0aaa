#include "compiler/analysis/latency.h"

#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr int kIndependent = -1;
// In cycles. A shorter dependence chain takes no longer than the loop's own overhead.
constexpr int kMinLatency = 4;
constexpr int kOperationsPerCycle = 3;

int Latency(const Expr& e) {
  if (e->op == Op::kLoad || e->op == Op::kNeg) return 0;
  if (!IsFloat(e->type)) return e->op == Op::kMin || e->op == Op::kMax ? 1 : OwnCost(e);
  return std::max(4, 2 * OwnCost(e));
}

// When each value is ready, in cycles after the last iteration's results.
class Chain {
 public:
  void Set(const Expr& name, int cycles) { ready_[name] = cycles; }

  int Ready(const Expr& e) const {
    if (const auto found = ready_.find(e); found != ready_.end()) return found->second;
    int latest = kIndependent;
    for (const Expr& arg : e->args) latest = std::max(latest, Ready(arg));
    return latest == kIndependent ? latest : latest + Latency(e);
  }

 private:
  std::map<Expr, int, ByStructure> ready_;
};

}  // namespace

Expr StoredEarlier(const Store& store, const Var& counter, int distance) {
  const Expr element = Load(store.buffer, store.indices);
  return Rewrite(Substitute(element, {{counter, Sub(Ref(counter), Index(distance))}}), Canonical);
}

bool IsLatencyBound(const For& loop) {
  if (HasLoop(loop.body)) return false;
  const BufferSet own = Accesses::Of(loop.body).own_memory;
  const auto reductions = Reductions(loop);
  Chain chain;
  Walk(loop.body, [&](const Stmt& stmt) {
    const Store* store = As<Store>(stmt);
    if (!store || own.contains(store->buffer) || reductions.contains(store->buffer)) return;
    chain.Set(StoredEarlier(*store, loop.var, 1), 0);
  });
  int longest = 0;
  Walk(loop.body, [&](const Stmt& stmt) {
    if (const Let* let = As<Let>(stmt)) chain.Set(Ref(let->var), chain.Ready(let->value));
    if (const Store* store = As<Store>(stmt)) {
      const Expr element = Load(store->buffer, store->indices);
      const int ready = chain.Ready(Combined(*store, element, true));
      chain.Set(element, ready);
      longest = std::max(longest, ready);
    }
  });
  return longest >= kMinLatency && 2 * kOperationsPerCycle * longest > 3 * Cost(loop.body);
}

}  // namespace docc
