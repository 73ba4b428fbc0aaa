// The loads and stores of a block, element by element.
#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/facts.h"
#include "compiler/ir/walk.h"

namespace docc {

struct Access {
  Buffer buffer;
  std::vector<Expr> indices;
  bool writes = false;
  std::optional<Op> reduce;
  // What holds there, beyond what holds at the start of the block.
  Facts facts;
  // Whether it may not happen: it sits in an If, after an Exit, or in a callee.
  bool conditional = false;
  Location location;
};

struct Accesses {
  // In program order: each statement's loads, then its store.
  std::vector<Access> list;
  // What the block declares.
  VarSet vars;
  BufferSet own_memory;  // Allocations, and views of them.
  BufferSet views;       // Views of memory from outside.

  static Accesses Of(const Block& block);
};

}  // namespace docc
