#include "compiler/report/obstacles.h"

#include <algorithm>

#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"

namespace docc {
namespace {

constexpr int kLanes = 8;

// The first statement that orders the iterations in a way that no access shows.
std::optional<Obstacle> InControl(const Stmt& loop) {
  std::optional<Obstacle> found;
  auto note = [&](Obstacle::Kind kind, const Stmt& at, const std::string& name = "") {
    if (!found)
      found = {kind, loop->location, true, true, {.name = name, .location = at->location}};
  };
  const Block body{loop};
  Walk(body, [&](const Stmt& stmt) {
    if (HostSite(stmt)) note(Obstacle::kHostCall, stmt);
  });
  if (As<Repeat>(loop)) note(Obstacle::kWhile, loop);
  std::set<int> labels;
  Walk(body, [&](const Stmt& stmt) {
    if (const Scope* scope = As<Scope>(stmt)) labels.insert(scope->label);
    if (As<Exit>(stmt) && !labels.contains(As<Exit>(stmt)->label)) note(Obstacle::kExit, stmt);
    if (const Bind* bind = As<Bind>(stmt)) note(Obstacle::kSlot, stmt, bind->slot->name);
  });
  Walk(body, [&](const Stmt& stmt) {
    const View* view = As<View>(stmt);
    if (view && view->base->is_slot) note(Obstacle::kSlot, stmt, view->base->name);
  });
  return found;
}

std::optional<Obstacle> InMemory(const Stmt& stmt, const Facts& facts, const Spelling& spelling) {
  const For& loop = *As<For>(stmt);
  if (IsParallel(stmt, facts)) return std::nullopt;
  const auto totals = TotalsForParallel(stmt, facts);
  const LoopDependences own(stmt, facts);
  const auto& [accesses, reductions, test] = own;
  const Expr earlier = Lt(Ref(loop.var), test.InSecond(loop.var));
  VarSet from_data;
  auto is_data = [&](const Expr& e) { return e->reads_memory || Uses(e, from_data); };
  Walk(loop.body, [&](const Stmt& s) {
    if (As<Let>(s) && is_data(As<Let>(s)->value)) from_data.insert(DeclaredVar(s));
  });
  // Look for a read after a write first, as users recognize that dependence most easily.
  for (const bool flows : {true, false}) {
    for (const Access& a : accesses.list) {
      for (const Access& b : accesses.list) {
        if (flows != (a.writes && !b.writes) || reductions.contains(a.buffer) ||
            !test.MayConflict(a, b, earlier))
          continue;
        const bool indirect =
            std::ranges::any_of(a.indices, is_data) || std::ranges::any_of(b.indices, is_data);
        return Obstacle{a.buffer != b.buffer || a.buffer->overlaps_itself ? Obstacle::kOverlap
                        : indirect                                        ? Obstacle::kIndirect
                                                                          : Obstacle::kConflict,
                        stmt->location,
                        !totals,
                        !RunsInLockstep(stmt, kLanes, facts),
                        spelling(a),
                        spelling(b)};
      }
    }
  }
  return std::nullopt;
}

void Visit(const Block& block, const Facts& start, const Spelling& spelling,
           std::vector<Obstacle>& found) {
  MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) -> Block {
    if (As<For>(stmt) || As<Repeat>(stmt)) {
      std::optional<Obstacle> obstacle = InControl(stmt);
      if (!obstacle) obstacle = InMemory(stmt, facts, spelling);
      if (obstacle) found.push_back(*obstacle);
    }
    return {MapBlocks(stmt, facts, [&](const Block& body, const Facts& inside) {
      Visit(body, inside, spelling, found);
      return body;
    })};
  });
}

}  // namespace

std::vector<Obstacle> FindObstacles(const Function& function, const Spelling& spelling) {
  std::vector<Obstacle> found;
  Visit(function.body, Facts::AtEntry(function), spelling, found);
  return found;
}

}  // namespace docc
