#include "compiler/transforms/extract.h"

#include <algorithm>

#include "compiler/analysis/effects.h"

namespace docc {

Function Extract(const Function& function, const Stmt& region) {
  const Layouts layouts(function);
  const Surroundings around = Surroundings::Of(region, layouts);
  Function part{function.name};
  auto add_param = [&](const Var& var, const Buffer& buffer = nullptr, const Layout& layout = {}) {
    part.params.push_back({static_cast<int>(part.params.size()), var, buffer, layout});
  };
  auto add = [&](StmtNode::Kind kind) { part.body.push_back(MakeStmt(std::move(kind), {})); };
  for (const Var& var : around.vars) add_param(var);
  for (const Buffer& scalar : around.scalars) {
    const Var value = MakeVar(scalar->name, scalar->type);
    add_param(value);
    add(Alloc{scalar});
    add(Store{scalar, {}, Ref(value)});
  }
  std::vector<Buffer> arrays(around.arrays.begin(), around.arrays.end());
  for (const Buffer& array : around.arrays) add_param(nullptr, array, layouts.Of(array));
  for (const Buffer& slot : around.slots) {
    arrays.push_back(MakeBuffer({0, slot->name, slot->type, 1, false, false, arrays}));
    const Var offset = MakeVar("offset", Type::kIndex);
    add_param(nullptr, arrays.back(), {{Index(0)}});
    add_param(offset);
    add(Alloc{slot});
    add(Bind{slot, arrays.back(), Ref(offset)});
  }
  std::set<int> outside;  // The labels of the scopes around the region that it jumps out of.
  Walk(Block{region}, [&](const Stmt& stmt) {
    if (const Exit* exit = As<Exit>(stmt)) outside.insert(exit->label);
  });
  Walk(Block{region}, [&](const Stmt& stmt) {
    if (const Scope* scope = As<Scope>(stmt)) outside.erase(scope->label);
  });
  Stmt body = region;
  for (const int label : outside) body = MakeStmt(Scope{label, {body}}, region->location);
  part.body.push_back(body);
  return part;
}

std::optional<Callee> AsCallee(const Block& body, const std::vector<Var>& formals,
                               const std::vector<Buffer>& results, const Function& caller) {
  auto is_in_the_way = [](const Stmt& stmt) {
    const Buffer declared = DeclaredBuffer(stmt);
    return declared && !declared->IsScalar();
  };
  const Effects effects = Effects::Of(body);
  auto is_callers = [&](const Buffer& buffer) {
    return buffer->IsScalar() || (!effects.writes.contains(buffer) &&
                                  std::ranges::count(caller.params, buffer, &Param::buffer));
  };
  if (HasLoop(body) || TakesAddresses(body) || effects.exits || Contains(body, is_in_the_way) ||
      !std::ranges::all_of(effects.mentions, is_callers))
    return std::nullopt;

  Surroundings around = Surroundings::Of(MakeStmt(Scope{-1, body}, {}), Layouts(caller));
  Callee callee{.function = {.results = results, .body = body},
                .call = {.fails = effects.checks > 0}};
  auto add = [&](Param param) {
    param.position = callee.function.params.size();
    callee.function.params.push_back(std::move(param));
  };
  for (const Var& formal : formals) {
    add({.var = formal});
    around.vars.erase(formal);
  }
  for (const Param& param : caller.params) {
    if (!param.var || !around.vars.erase(param.var)) continue;
    add(param);
    callee.call.values.push_back(Ref(param.var));
  }
  for (const Param& param : caller.params) {
    if (!param.buffer || !around.arrays.contains(param.buffer)) continue;
    add(param);
    callee.call.reads.push_back(param.buffer);
  }
  for (const Buffer& result : results) around.scalars.erase(result);
  return around.vars.empty() && around.scalars.empty() ? std::optional(callee) : std::nullopt;
}

}  // namespace docc
