#include "compiler/transforms/extract.h"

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

}  // namespace docc
