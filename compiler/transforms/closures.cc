#include "compiler/transforms/closures.h"

#include <algorithm>
#include <span>

#include "compiler/analysis/effects.h"
#include "compiler/analysis/regions.h"

namespace docc {
namespace {

// What a callee takes from its callers.
struct Captures {
  VarSet vars;
  BufferSet scalars, reads, writes;
  bool opaque = false;

  bool operator==(const Captures&) const = default;
};

using CapturesByName = std::map<std::string, Captures>;

Block WithFullCalls(const Block& body, const CapturesByName& captures) {
  return Rewrite(body, [&](const Stmt& stmt) -> Block {
    const Call* bare = As<Call>(stmt);
    if (!bare || bare->is_external) return {stmt};
    const Captures& taken = captures.at(bare->callee);
    Call call = *bare;
    for (const Var& var : taken.vars) call.values.push_back(Ref(var));
    for (const Buffer& scalar : taken.scalars) call.values.push_back(Load(scalar));
    call.reads.insert(call.reads.end(), taken.reads.begin(), taken.reads.end());
    call.writes.insert(call.writes.end(), taken.writes.begin(), taken.writes.end());
    call.opaque = taken.opaque;
    return {MakeStmt(std::move(call), stmt->location)};
  });
}

Captures CapturesOf(const Function& callee, const Block& body, const Layouts& layouts) {
  Surroundings around = Surroundings::Of(MakeStmt(Scope{-1, body}, {}), layouts);
  for (const Param& param : callee.params)
    param.var ? around.vars.erase(param.var) : around.arrays.erase(param.buffer);
  for (const Buffer& result : callee.results) around.scalars.erase(result);
  const Effects effects = Effects::Of(body);
  Captures found{.vars = around.vars, .scalars = around.scalars, .opaque = effects.opaque};
  for (const Buffer& array : around.arrays) {
    const bool is_written = std::ranges::any_of(
        effects.writes, [&](const Buffer& written) { return MayAlias(written, array); });
    (is_written ? found.writes : found.reads).insert(array);
  }
  return found;
}

void AddParams(Function& callee, const Captures& taken, const Layouts& layouts) {
  auto add = [&](Param param) {
    param.position = callee.params.size();
    callee.params.push_back(std::move(param));
  };
  for (const Var& var : taken.vars) add({.var = var});
  Block copies;
  for (const Buffer& scalar : taken.scalars) {
    const Var value = MakeVar(scalar->name, scalar->type);
    add({.var = value});
    Append(copies, {MakeStmt(Alloc{scalar}, {}), MakeStmt(Store{scalar, {}, Ref(value)}, {})});
  }
  callee.body.insert(callee.body.begin(), copies.begin(), copies.end());
  for (const BufferSet* arrays : {&taken.reads, &taken.writes}) {
    for (const Buffer& array : *arrays) add({.buffer = array, .layout = layouts.Of(array)});
  }
}

}  // namespace

bool CanBeClosed(const Function& callee) {
  BufferSet own(callee.results.begin(), callee.results.end());
  bool binds_foreign_memory = false;
  BufferSet foreign_views;
  auto is_foreign = [&](const Buffer& b) { return !own.contains(b) || foreign_views.contains(b); };
  Walk(callee.body, [&](const Stmt& stmt) {
    if (const Buffer declared = DeclaredBuffer(stmt)) own.insert(declared);
    const View* view = As<View>(stmt);
    if (view && is_foreign(view->base)) foreign_views.insert(view->buffer);
    if (const Bind* bind = As<Bind>(stmt)) binds_foreign_memory |= is_foreign(bind->base);
  });
  const Effects effects = Effects::Of(callee.body);
  auto can_be_given = [&](const Buffer& buffer) {
    return own.contains(buffer) || buffer->rank ||
           (!buffer->is_slot && !effects.writes.contains(buffer));
  };
  return !binds_foreign_memory && !effects.exits &&
         std::ranges::all_of(effects.mentions, can_be_given);
}

void CloseCallees(Module& module) {
  const std::span callees(module.functions.begin(), module.functions.end() - 1);
  if (callees.empty()) return;
  Layouts layouts(module.entry());
  CapturesByName captures;
  for (const Function& callee : callees) layouts.Learn(callee), captures[callee.name];
  for (CapturesByName before; before != captures;) {
    before = captures;
    for (const Function& callee : callees)
      captures[callee.name] = CapturesOf(callee, WithFullCalls(callee.body, captures), layouts);
  }
  for (Function& function : module.functions)
    function.body = WithFullCalls(function.body, captures);
  for (Function& callee : callees) AddParams(callee, captures[callee.name], layouts);
}

}  // namespace docc
