// What is known to hold at a point of a function.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "compiler/ir/stmt.h"

namespace docc {

// An immutable list of conditions; copies share it. Conditions on memory are left out, since
// memory changes.
class Facts {
 public:
  Facts With(const Expr& condition) const;
  // Those that hold in the body of the loop.
  Facts Inside(const For& loop) const;
  // Those that hold once the statement has run.
  Facts After(const Stmt& stmt) const;
  // Those that hold when the body of the function starts.
  static Facts AtEntry(const Function& function);

  // Newest first. Of a long list, only the oldest facts (guards and outer loops) and the newest
  // (nearby statements) are given, so that a proof late in a long function costs no more than
  // others.
  std::vector<Expr> List() const;

  // Whether both are copies of one list.
  bool operator==(const Facts&) const = default;

 private:
  struct Node {
    Expr condition;
    std::shared_ptr<const Node> rest;
    int length;          // Of the list from here on.
    const Node* oldest;  // Where the oldest conditions start in `rest`, if the list has others too.
  };
  std::shared_ptr<const Node> head_;
};

using BlockRewriter = std::function<Block(const Block&, const Facts&)>;
using StmtRewriter = std::function<Block(const Stmt&, const Facts&)>;

// MapBlocks, with the facts that hold at the start of each block.
Stmt MapBlocks(const Stmt& stmt, const Facts& facts, const BlockRewriter& rewrite);
// Replaces each statement of one block, given the facts that hold just before it.
Block MapStmts(const Block& block, Facts facts, const StmtRewriter& rewrite);
// Replaces the block, and then every block in the result, at any depth.
Block RewriteTopDown(const Block& block, const Facts& facts, const BlockRewriter& rewrite);
// Replaces every For at any depth, inner ones first. Skips loops over tasks (see CpuSchedule).
Block RewriteLoops(const Block& block, const Facts& facts, const StmtRewriter& rewrite);
// Outer loops first. It looks inside a loop only if `rewrite` returns that loop unchanged.
Block RewriteOuterLoops(const Block& block, const Facts& facts, const StmtRewriter& rewrite);

}  // namespace docc
