#include "compiler/ir/builder.h"

#include <algorithm>
#include <ranges>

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

void Builder::AddFormal(const Var& formal) {
  for (Frame& frame : std::views::reverse(frames_)) {
    if (frame.formals) return void(frame.formals->insert(formal));
  }
}

VarSet Builder::Declared() const {
  VarSet vars;
  for (const Frame& frame : frames_) {
    if (frame.formals) vars = *frame.formals;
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

void Builder::DefineCallee(Function callee) {
  const auto declared = std::ranges::find(callees_, callee.name, &Function::name);
  if (declared == callees_.end()) throw InvalidInput("no callee is named " + callee.name);
  *declared = std::move(callee);
}

Module Builder::Finish(const std::function<void(Module&)>& complete) const {
  if (frames_.size() != 1) throw InvalidInput("a block is still open");
  Function entry = function_;
  entry.body = FillMarks(frames_[0].block);
  std::set<std::string> called;
  std::function<void(const Stmt&)> note = [&](const Stmt& stmt) {
    const Call* call = As<Call>(stmt);
    if (!call || call->is_external || !called.insert(call->callee).second) return;
    for (const Function& callee : callees_) {
      if (callee.name == call->callee) Walk(callee.body, note);
    }
  };
  if (!callees_.empty()) Walk(entry.body, note);
  Module module;
  for (const Function& callee : callees_) {
    if (called.contains(callee.name)) module.functions.push_back(callee);
  }
  module.functions.push_back(std::move(entry));
  if (complete) complete(module);
  Verify(module);
  return module;
}

}  // namespace docc
