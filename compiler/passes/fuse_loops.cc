#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// How many loops back a partner is looked for, which keeps long functions linear.
constexpr int kWindow = 8;

struct Item {
  Stmt stmt;
  Effects effects;
  Facts facts;
  bool parallel;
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

bool ShareAnArray(const Effects& a, const Effects& b) {
  return std::ranges::any_of(a.mentions, [&](const Buffer& buffer) {
    return buffer->rank > 0 && b.mentions.contains(buffer);
  });
}

class Fuser {
 public:
  explicit Fuser(const Options& options) : options_(options) {}

  Block Visit(const Block& block, Facts facts) const {
    std::vector<Item> items;
    const bool has_pair = std::ranges::count_if(block, [](auto& s) { return As<For>(s); }) > 1;
    for (const Stmt& stmt : block) {
      const For* loop = As<For>(stmt);
      const bool parallel = has_pair && loop && !loop->schedule.matmul && IsParallel(stmt, facts);
      const Item item{stmt, has_pair ? Effects::Of(stmt) : Effects{}, facts, parallel};
      if (!parallel || !JoinEarlier(items, item)) items.push_back(item);
      facts = facts.After(stmt);
    }
    Block result;
    for (const Item& item : items) result.push_back(item.stmt);
    return result;
  }

  Block VisitAll(const Block& block, const Facts& facts) const {
    return MapStmts(Visit(block, facts), facts, [&](const Stmt& stmt, const Facts& known) {
      return Block{MapBlocks(stmt, known, [&](const Block& body, const Facts& inside) {
        return VisitAll(body, inside);
      })};
    });
  }

 private:
  bool JoinEarlier(std::vector<Item>& items, const Item& item) const {
    int loops = 0;
    for (size_t k = items.size(); k-- > 0 && loops < kWindow;) {
      if (items[k].effects.exits || items[k].effects.opaque) return false;
      loops += As<For>(items[k].stmt) != nullptr;
      if (items[k].parallel && ShareAnArray(items[k].effects, item.effects) &&
          Join(items, k, item)) {
        return true;
      }
    }
    return false;
  }

  // What lies between the two loops goes in front of the first if it can, else behind the second.
  bool Join(std::vector<Item>& items, size_t k, const Item& second) const {
    const Item first = items[k];
    if (CodeSize({first.stmt, second.stmt}) > options_.machine.fusion_max_size) return false;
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
    if (!fused || !IsParallel(*fused, second.facts)) return false;
    items.erase(items.begin() + k, items.end());
    items.insert(items.end(), front.begin(), front.end());
    items.push_back({*fused, Effects::Of(*fused), second.facts, true});
    items.insert(items.end(), back.begin(), back.end());
    return true;
  }

  const Options& options_;
};

}  // namespace

// Only independent loops are fused, and only into an independent one, so that fusion never costs
// threads or vectors.
void FuseLoops(Function& function, const Options& options) {
  function.body = Fuser(options).VisitAll(function.body, Facts::AtEntry(function));
}

}  // namespace docc
