// Generic traversal and rewriting.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "compiler/ir/stmt.h"

namespace docc {

using VarSet = std::set<Var, ById>;
using BufferSet = std::set<Buffer, ById>;
using Substitution = std::map<Var, Expr, ById>;
using ExprRewriter = std::function<Expr(const Expr&)>;

// Visits `e` and everything under it, parents first.
void Walk(const Expr& e, const std::function<void(const Expr&)>& visit);
bool Contains(const Expr& e, const std::function<bool(const Expr&)>& matches);
bool Uses(const Expr& e, const Var& var);
bool Uses(const Expr& e, const VarSet& vars);
bool Uses(const std::vector<Expr>& list, const Var& var);

// Rebuilds `e` from the leaves up.
Expr Rewrite(const Expr& e, const ExprRewriter& rewrite);
Expr Substitute(const Expr& e, const Substitution& values);

// These four reach a statement's own expressions and blocks, and nothing deeper. For a Contract,
// the first two show the loops that it stands for, and the other two change its fields.
void ForEachExpr(const Stmt& stmt, const std::function<void(const Expr&)>& visit);
void ForEachBlock(const Stmt& stmt, const std::function<void(const Block&)>& visit);
Stmt MapExprs(const Stmt& stmt, const ExprRewriter& rewrite);
Stmt MapBlocks(const Stmt& stmt, const std::function<Block(const Block&)>& rewrite);
// Visits every node of the expressions that ForEachExpr gives.
void ForEachNode(const Stmt& stmt, const std::function<void(const Expr&)>& visit);

// Visits every statement at any depth, parents first.
void Walk(const Block& block, const std::function<void(const Stmt&)>& visit);
bool Contains(const Block& block, const std::function<bool(const Stmt&)>& matches);

// Replaces every statement at any depth, children first.
Block Rewrite(const Block& block, const std::function<Block(const Stmt&)>& rewrite);
// Replaces every expression node at any depth, from the leaves up.
Block RewriteExprs(const Block& block, const ExprRewriter& rewrite);
Block Substitute(const Block& block, const Substitution& values);
// Replaces every block at any depth, and then `block` itself.
Block RewriteBlocks(const Block& block, const std::function<Block(const Block&)>& rewrite);

// The variable or buffer that the statement adds to its block, or null.
Var DeclaredVar(const Stmt& stmt);
Buffer DeclaredBuffer(const Stmt& stmt);

// The loop with another body or schedule.
Stmt WithBody(const Stmt& loop, Block body);
Stmt WithSchedule(const Stmt& loop, const Schedule& schedule);

// The loop over other values of its counter, which must be among those that it had.
Stmt WithBounds(const Stmt& loop, const Expr& begin, const Expr& end);

// Whether the bounds are small enough to compute with, and never overflow.
bool HasModestBounds(const For& loop);

// The loop and those perfectly nested in it, outermost first.
std::vector<const For*> PerfectNest(const For& loop);
VarSet Counters(const std::vector<const For*>& nest);
// Whether no bound depends on a counter of the nest.
bool IsRectangular(const std::vector<const For*>& nest);

// Whether a For or Repeat is in the block, at any depth.
bool HasLoop(const Block& block);
// Whether the statement is a loop with a schedule, or a Contract.
bool IsScheduled(const Stmt& stmt);
// The same work as plain loops.
Block Unscheduled(const Block& block);
// Whether control never falls through the end of the block, as it exits, fails or loops forever.
bool NeverEnds(const Block& block);
void Append(Block& block, const Block& more);

}  // namespace docc
