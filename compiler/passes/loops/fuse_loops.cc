#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// How many earlier loops are tried for fusion with each loop. It keeps compile time linear.
constexpr int kWindow = 8;
constexpr int kWidestStep = 256;

enum class Independence { kNone, kButForTotals, kFull };

Independence IndependenceOf(const Stmt& stmt, const Facts& facts) {
  const For* loop = As<For>(stmt);
  if (!loop || loop->schedule != Schedule{}) return Independence::kNone;
  const auto totals = TotalsForParallel(stmt, facts);
  if (!totals) return Independence::kNone;
  if (totals->empty()) return Independence::kFull;
  // A total whose subscripts do not change in the loop is no obstacle: it will become a scalar.
  const Accesses accesses = Accesses::Of({stmt});
  auto is_fixed = [&](const Access& a) {
    return !std::ranges::count(*totals, a.buffer) ||
           (!Uses(Load(a.buffer, a.indices), accesses.vars) &&
            std::ranges::none_of(a.indices, &ExprNode::reads_memory));
  };
  if (std::ranges::all_of(accesses.list, is_fixed)) return Independence::kFull;
  const bool rows = HasLoop(loop->body) &&
                    std::ranges::all_of(*totals, [](const Buffer& b) { return b->rank == 1; });
  return rows ? Independence::kButForTotals : Independence::kNone;
}

bool IsCopy(const For& loop) {
  const Store* store = loop.body.size() == 1 ? As<Store>(loop.body[0]) : nullptr;
  return store && !store->reduce && store->value->buffer;
}

struct Item {
  Stmt stmt;
  Effects effects;
  Facts facts;
  Independence independence;
};

// A growing set of statements, and whether another must stay behind them.
class Group {
 public:
  void Add(const Item& item) {
    effects_.Add(item.effects);
    if (const Var var = DeclaredVar(item.stmt)) vars_.insert(var);
    if (const Buffer buffer = DeclaredBuffer(item.stmt)) buffers_.insert(buffer);
    empty_ = false;
  }

  bool Precedes(const Effects& other) const {
    // A check may be what makes any later access safe.
    return !empty_ &&
           (effects_.checks || effects_.ConflictsWith(other) ||
            std::ranges::any_of(vars_, [&](auto& var) { return other.vars.contains(var); }) ||
            std::ranges::any_of(buffers_, [&](auto& b) { return other.mentions.contains(b); }));
  }

 private:
  Effects effects_;
  VarSet vars_;
  BufferSet buffers_;
  bool empty_ = true;
};

bool ShareAnArray(const Effects& a, const Effects& b, int min_rank) {
  return std::ranges::any_of(a.mentions, [&](const Buffer& buffer) {
    return buffer->rank >= min_rank && b.mentions.contains(buffer);
  });
}

class Fuser {
 public:
  explicit Fuser(const Options& options) : options_(options) {}

  Block operator()(const Block& block, Facts facts) const {
    std::vector<Item> items;
    const bool has_pair = std::ranges::count_if(block, [](auto& s) { return As<For>(s); }) > 1;
    for (const Stmt& stmt : block) {
      const Item item{stmt, has_pair ? Effects::Of(stmt) : Effects{}, facts,
                      has_pair ? IndependenceOf(stmt, facts) : Independence::kNone};
      if (item.independence == Independence::kNone || !JoinEarlier(items, item))
        items.push_back(item);
      facts = facts.After(stmt);
    }
    Block result;
    for (const Item& item : items) result.push_back(item.stmt);
    return result;
  }

 private:
  bool JoinEarlier(std::vector<Item>& items, const Item& item) const {
    int loops = 0;
    for (size_t k = items.size(); k-- > 0 && loops < kWindow;) {
      if (items[k].effects.exits || items[k].effects.opaque) return false;
      loops += As<For>(items[k].stmt) != nullptr;
      // Private totals for each thread cost time, which only saving a pass over a matrix makes up
      // for.
      const Independence both = std::min(items[k].independence, item.independence);
      if (both >= (options_.OnGpu() ? Independence::kFull : Independence::kButForTotals) &&
          ShareAnArray(items[k].effects, item.effects, both == Independence::kFull ? 1 : 2) &&
          Join(items, k, item)) {
        return true;
      }
    }
    return false;
  }

  // What lies between the two loops goes in front of the first if it can, else behind the second.
  bool Join(std::vector<Item>& items, size_t k, const Item& second) const {
    const Item first = items[k];
    const int size = CodeSize({first.stmt, second.stmt});
    for (const Stmt& stmt : {first.stmt, second.stmt}) {
      if (size > options_.At(stmt).target.fusion_max_size) return false;
    }
    std::vector<Item> front, back;
    Group behind;
    for (size_t m = k + 1; m < items.size(); ++m) {
      const Effects& effects = items[m].effects;
      const bool stays = first.effects.ConflictsWith(effects) || behind.Precedes(effects) ||
                         (first.effects.checks && effects.checks);
      (stays ? back : front).push_back(items[m]);
      if (stays) behind.Add(items[m]);
    }
    if (behind.Precedes(second.effects)) return false;
    // Every check between them is in front by now, so what holds at the second holds at both.
    const std::optional<Stmt> fused = Fuse(first.stmt, second.stmt, second.facts);
    if (!fused) return false;
    const Independence independence = IndependenceOf(*fused, second.facts);
    if (independence < std::min(first.independence, second.independence) &&
        (options_.OnGpu() || !IsCopy(*As<For>(second.stmt)) ||
         !RunsInLockstep(*fused, kWidestStep, second.facts))) {
      return false;
    }
    options_.Note("fused", second.stmt, first.stmt->location);
    items.erase(items.begin() + k, items.end());
    items.insert(items.end(), front.begin(), front.end());
    const Item joined{*fused, Effects::Of(*fused), second.facts, independence};
    // The two together may share an array with a loop that neither had a reason to join.
    const bool brings_more =
        !std::ranges::includes(first.effects.mentions, second.effects.mentions, ById());
    if (independence == Independence::kNone || !brings_more || !HasLoop(As<For>(*fused)->body) ||
        !JoinEarlier(items, joined)) {
      items.push_back(joined);
    }
    items.insert(items.end(), back.begin(), back.end());
    return true;
  }

  const Options& options_;
};

}  // namespace

// Only parallel loops are fused, and only if the result is parallel, so that fusion never costs
// threads or vectors. The exception is a loop that copies out of a temporary: saving that pass over
// memory gains more than threads would.
void FuseLoops(Function& function, const Options& options) {
  function.body = RewriteTopDown(function.body, Facts::AtEntry(function), Fuser(options));
}

}  // namespace docc
