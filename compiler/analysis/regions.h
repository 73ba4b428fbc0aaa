// The parts of a function that are timed and captured one by one.
#pragma once

#include "compiler/analysis/layouts.h"
#include "compiler/ir/walk.h"

namespace docc {

// The loops, products and host calls that are in no loop, in the order of the text.
std::vector<Stmt> Regions(const Block& block);

// Whether the region has a product, or a loop with another schedule than `in_order`.
bool IsOptimized(const Stmt& region);

// The free variables and buffers of a statement, including the variables in its arrays' layouts.
struct Surroundings {
  VarSet vars;
  BufferSet scalars, arrays, slots;

  static Surroundings Of(const Stmt& stmt, const Layouts& layouts);
};

// The bytes that must pass between the region and memory, as an f64 expression in what is known
// before it starts: the box around what it reads of each array from outside, and around what it
// writes. Zero for a loop that may be left early.
Expr Footprint(const Stmt& region, const Layouts& layouts);

}  // namespace docc
