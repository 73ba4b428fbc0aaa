// Builds a function statement by statement.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/ir/facts.h"
#include "compiler/ir/stmt.h"
#include "compiler/ir/walk.h"

namespace docc {

class Builder {
 public:
  // An insertion point for statements that are added later, with the facts that held there.
  struct Mark {
    int label;
    Facts facts;
  };

  // A state to which the builder can return, to build something again in another way.
  struct Checkpoint {
    size_t depth;
    size_t statements;
    size_t guards;
    Facts facts;
  };

  explicit Builder(std::string name);

  void AddParam(Param param);
  void AddResult(const Buffer& buffer);
  void AddGuard(const Expr& condition);

  void SetLocation(Location location) { location_ = location; }
  void Emit(StmtNode::Kind kind);
  // Adds finished statements to the open block, as if they had been emitted there.
  void Splice(const Block& block);
  // Records a condition that the caller knows to hold for the rest of the open block.
  void Assume(const Expr& condition);
  // What holds here, guards included.
  Facts Known() const;
  // The variables of the Let statements in the open blocks of the innermost function, and its
  // formals.
  VarSet Declared() const;

  // Statements go to a new block, in which `condition` holds, until it is closed.
  void Open(const Expr& condition);
  // The same for the body of a callee, in which only the guards are known to hold.
  void OpenCallee() { frames_.push_back({.formals = VarSet()}); }
  // Adds a parameter to the innermost open callee, if there is one.
  void AddFormal(const Var& formal);
  Block Close();

  int NewLabel() { return next_label_++; }
  Mark MarkHere();
  // Between Enter and Leave, statements are inserted at the mark.
  void Enter(const Mark& mark);
  void Leave(const Mark& mark);
  // The block with what has been inserted at its marks.
  Block FillMarks(const Block& block) const;

  Checkpoint Save() const;
  void Restore(const Checkpoint& checkpoint);

  // Its parameters, results and guards so far. The body is still in the open blocks.
  const Function& function() const { return function_; }
  // Adds a function to the module, under a new name, which it returns.
  std::string AddCallee(Function callee);
  // Gives its body to one that was added before it had any, so that it could call itself.
  void DefineCallee(Function callee);

  // Verifies and returns the function, with the callees that it uses. `complete` may change them
  // first.
  Module Finish(const std::function<void(Module&)>& complete = nullptr) const;

 private:
  struct Frame {
    Block block;
    Facts facts;
    std::optional<VarSet> formals = {};  // Only the body of a callee has them.
  };

  Function function_;
  std::vector<Function> callees_;
  std::vector<Frame> frames_{1};
  std::map<int, Block> marks_;
  Location location_;
  int next_label_ = 0;
};

}  // namespace docc
