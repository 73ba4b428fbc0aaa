#include <algorithm>
#include <utility>

#include "compiler/analysis/effects.h"
#include "compiler/analysis/extremes.h"
#include "compiler/analysis/kernels.h"
#include "compiler/passes/gpu/kernel_planner.h"
#include "compiler/passes/gpu/passes.h"

namespace docc {
namespace {

// Keeps a kernel's arguments within the drivers' limit.
constexpr size_t kMaxStatements = 48;

// The variables on which a bound, an extent or an offset depends. The host must know those.
VarSet NeededByHost(const Block& body) {
  VarSet needed;
  auto need = [&](const Expr& e) {
    Walk(e, [&](const Expr& part) {
      if (part->var) needed.insert(part->var);
    });
  };
  std::vector<const Let*> lets;
  Walk(body, [&](const Stmt& stmt) {
    if (As<Let>(stmt)) lets.push_back(As<Let>(stmt));
    if (As<For>(stmt) || As<Bind>(stmt) || DeclaredBuffer(stmt)) ForEachExpr(stmt, need);
  });
  for (auto let = lets.rbegin(); let != lets.rend(); ++let) {
    if (needed.contains((*let)->var)) need((*let)->value);
  }
  return needed;
}

bool TouchesArray(const Effects& effects) {
  return std::ranges::any_of(effects.mentions, &BufferNode::rank);
}

class Offloader {
 public:
  explicit Offloader(const Block& body) : needed_(NeededByHost(body)) {}

  // Iterates to a fixed point, as a later statement of a loop may put a scalar on the device that
  // an earlier one reads.
  Block Run(const Block& body) {
    const auto end = std::find_if(body.rbegin(), body.rend(), [](const Stmt& s) {
                       return IsLaunch(s) || HasLoop({s}) || TouchesArray(Effects::Of(s));
                     }).base();
    for (;;) {
      const size_t known = on_device_.size();
      const Block result = Visit(body, end - body.begin());
      if (std::erase_if(on_device_, [&](auto& b) { return made_.contains(b); });
          on_device_.size() == known)
        return result;
    }
  }

 private:
  bool SuitsDevice(const Stmt& stmt) const {
    const Effects effects = Effects::Of(stmt);
    const bool declares =
        DeclaredBuffer(stmt) || (As<Let>(stmt) && needed_.contains(As<Let>(stmt)->var));
    if (declares || effects.exits || effects.opaque || HasLaunch({stmt}) ||
        !IsBrief({stmt}, kFewGpuIterations) || !FitsThreads({stmt})) {
      return false;
    }
    return TouchesArray(effects) || std::ranges::any_of(effects.reads, [&](const Buffer& b) {
             return on_device_.contains(b);
           });
  }

  void NoteWrites(const Stmt& stmt) {
    for (const Buffer& written : Effects::Of(stmt).writes) on_device_.insert(written);
  }

  // The statements from `end` on only compute results for the caller, so they stay on the host.
  Block Visit(const Block& block, size_t end) {
    Block result, waiting;
    Substitution cells;
    auto flush = [&] {
      if (!waiting.empty()) result.push_back(Once(std::exchange(waiting, {})));
    };
    for (size_t k = 0; k < block.size(); ++k) {
      Stmt stmt = Substitute(Block{block[k]}, cells)[0];
      if (k < end && SuitsDevice(stmt)) {
        if (const Let* let = As<Let>(stmt)) {
          const Buffer cell = *made_.insert(MakeBuffer(let->var->name, let->var->type, 0)).first;
          result.push_back(MakeStmt(Alloc{cell}, stmt->location));
          cells[let->var] = Load(cell);
          stmt = MakeStmt(Store{cell, {}, let->value}, stmt->location);
        }
        NoteWrites(stmt);
        waiting.push_back(stmt);
        if (waiting.size() == kMaxStatements) flush();
        continue;
      }
      // A simple host statement may move ahead of the waiting ones if it is independent of them.
      const Effects effects = Effects::Of(stmt);
      const bool is_simple =
          As<Let>(stmt) || As<Alloc>(stmt) || (As<Store>(stmt) && !TouchesArray(effects));
      if (!is_simple || effects.ConflictsWith(Effects::Of(waiting))) flush();
      if (IsLaunch(stmt)) NoteWrites(stmt);
      // A loop without launches is on the host as a whole.
      const bool descends =
          !IsLaunch(stmt) && (HasLaunch({stmt}) || (!As<For>(stmt) && !As<Repeat>(stmt)));
      result.push_back(descends && k < end
                           ? MapBlocks(
                                 stmt, [&](const Block& body) { return Visit(body, body.size()); })
                           : stmt);
    }
    flush();
    return result;
  }

  VarSet needed_;
  BufferSet on_device_, made_;
};

}  // namespace

void OffloadScalars(Function& function, const Options&) {
  function.body = Offloader(function.body).Run(function.body);
}

}  // namespace docc
