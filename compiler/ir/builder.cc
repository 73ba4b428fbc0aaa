#include "compiler/ir/builder.h"

#include <algorithm>

#include "compiler/ir/errors.h"
#include "compiler/ir/verifier.h"

namespace docc {

Builder::Builder(std::string name) { function_.name = std::move(name); }

void Builder::AddParam(Param param) { function_.params.push_back(std::move(param)); }

void Builder::AddResult(const Buffer& buffer) { function_.results.push_back(buffer); }

void Builder::AddGuard(const Expr& condition) {
  if (!IsTrue(condition)) function_.guards.push_back(condition);
}

void Builder::Emit(StmtNode::Kind kind) { Splice({MakeStmt(std::move(kind), location_)}); }

void Builder::Splice(const Block& block) {
  Frame& frame = frames_.back();
  for (const Stmt& stmt : block) {
    frame.block.push_back(stmt);
    frame.facts = frame.facts.After(stmt);
  }
}

void Builder::Assume(const Expr& condition) {
  frames_.back().facts = frames_.back().facts.With(condition);
}

Facts Builder::Known() const {
  Facts facts = frames_.back().facts;
  // As in Facts::List, only the oldest and the newest guards are used, to bound a proof's cost.
  constexpr size_t kAtEachEnd = 48;
  const std::vector<Expr>& guards = function_.guards;
  for (size_t k = 0; k < guards.size(); ++k) {
    if (k == kAtEachEnd) k = std::max(k, guards.size() - kAtEachEnd);
    facts = facts.With(guards[k]);
  }
  return facts;
}

VarSet Builder::Declared() const {
  VarSet vars;
  for (const Frame& frame : frames_) {
    for (const Stmt& stmt : frame.block) {
      if (const Let* let = As<Let>(stmt)) vars.insert(let->var);
    }
  }
  return vars;
}

void Builder::Open(const Expr& condition) {
  frames_.push_back({{}, frames_.back().facts.With(condition)});
}

Block Builder::Close() {
  if (frames_.size() == 1) throw InvalidInput("no block is open");
  Block block = std::move(frames_.back().block);
  frames_.pop_back();
  return block;
}

Builder::Mark Builder::MarkHere() {
  const int label = NewLabel();
  marks_[label];
  Emit(Scope{label, {}});
  return {label, frames_.back().facts};
}

void Builder::Enter(const Mark& mark) { frames_.push_back({{}, mark.facts}); }

void Builder::Leave(const Mark& mark) { Append(marks_[mark.label], Close()); }

Builder::Checkpoint Builder::Save() const {
  const Frame& frame = frames_.back();
  return {frames_.size(), frame.block.size(), function_.guards.size(), frame.facts};
}

void Builder::Restore(const Checkpoint& checkpoint) {
  if (checkpoint.depth > frames_.size() || checkpoint.guards > function_.guards.size() ||
      checkpoint.statements > frames_[checkpoint.depth - 1].block.size()) {
    throw InvalidInput("the block of this checkpoint has been closed");
  }
  frames_.resize(checkpoint.depth);
  frames_.back().block.resize(checkpoint.statements);
  frames_.back().facts = checkpoint.facts;
  function_.guards.resize(checkpoint.guards);
}

Block Builder::FillMarks(const Block& block) const {
  return Rewrite(block, [&](const Stmt& stmt) {
    const Scope* scope = As<Scope>(stmt);
    const auto mark = scope ? marks_.find(scope->label) : marks_.end();
    return mark == marks_.end() ? Block{stmt} : FillMarks(mark->second);
  });
}

std::string Builder::AddCallee(Function callee) {
  callee.name = function_.name + "_" + callee.name + "_" + std::to_string(callees_.size());
  return callees_.emplace_back(std::move(callee)).name;
}

Module Builder::Finish() const {
  if (frames_.size() != 1) throw InvalidInput("a block is still open");
  Function entry = function_;
  entry.body = FillMarks(frames_[0].block);
  Module module;
  for (const Function& callee : callees_) {
    auto calls_it = [&](const Stmt& s) {
      return As<Call>(s) && As<Call>(s)->callee == callee.name;
    };
    if (Contains(entry.body, calls_it)) module.functions.push_back(callee);
  }
  module.functions.push_back(std::move(entry));
  Verify(module);
  return module;
}

}  // namespace docc
