#include "compiler/ir/writer.h"

namespace docc {

Expr BlockWriter::Name(std::string name, const Expr& value) {
  if (value->var || IsConst(value)) return value;
  const Var var = MakeVar(std::move(name), value->type, value->range);
  Add(Let{var, value});
  return Ref(var);
}

void BlockWriter::Loop(std::string name, const Expr& begin, const Expr& end,
                       const Schedule& schedule, const Body& body) {
  const Var counter = MakeCounter(std::move(name), begin, end);
  BlockWriter inside(location_);
  body(inside, Ref(counter));
  Add(For{counter, begin, end, std::move(inside.block_), schedule});
}

}  // namespace docc
