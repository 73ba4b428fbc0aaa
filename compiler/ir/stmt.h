// Statements and functions: structured, immutable loop nests over buffers.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/expr.h"

namespace docc {

struct StmtNode;
using Stmt = std::shared_ptr<const StmtNode>;

// A declaration (Let, Alloc, View) holds to the end of its block.
using Block = std::vector<Stmt>;

// Strides count elements. Without them, the layout is dense and row-major.
struct Layout {
  std::vector<Expr> shape;
  std::vector<Expr> strides;
};

struct Let {
  Var var;
  Expr value;
};

// Declares uninitialized dense memory, a scalar or an empty slot.
struct Alloc {
  Buffer buffer;
  std::vector<Expr> shape;
};

// Declares a buffer over the memory of another, or over what a slot refers to now.
struct View {
  Buffer buffer;
  Buffer base;
  Expr offset;
  Layout layout;
};

// Makes a slot refer to the memory of a buffer, which then lives as long as the slot needs it.
struct Bind {
  Buffer slot;
  Buffer base;
  Expr offset;
};

// `buffer[indices] = value`, or with `reduce`, `buffer[indices] = reduce(buffer[indices], value)`.
// Reducing stores to one element may be regrouped.
// A kSum goes into an f64 scalar, and its value may be f32.
struct Store {
  Buffer buffer;
  std::vector<Expr> indices;
  Expr value;
  std::optional<Op> reduce;
};

// What the store writes, given what was there.
Expr Combined(const Store& store, const Expr& old, bool fuse_multiply_add);

// How a loop runs. No schedule changes what the loop means.
struct Schedule {
  bool parallel = false;
  // Threads share out the loop that is this one's whole body, and each runs all of this one.
  bool parallel_inner = false;
  int lanes = 1;
  int unroll = 1;       // Vectors in one step.
  bool masked = false;  // The last iterations are a step with fewer lanes, rather than scalar code.
  int jam = 1;          // Iterations that go through the loops inside together.
  bool matmul = false;  // The loop heads a nest that is a matrix product, run by the library.
  // The loop steps through tiles, and whoever cut them has settled this schedule. If it is
  // parallel, each iteration is worth a thread.
  bool fixed = false;
  // The user wrote the loop, and wants its iterations run one after another. It is not reordered,
  // fused, unrolled or vectorized, though the loops inside it may be.
  bool in_order = false;
  // Dense arrays that a parallel loop only combines into. Each chunk of it gets a copy of its own.
  // On a GPU they are updated atomically.
  std::vector<Buffer> totals;
  // A GPU kernel runs the loop and the `grid` loops directly inside it, each iteration on a group
  // of lanes. Those share out the `parallel` loops, and do all else in step.
  bool grid = false;
  bool scan = false;          // A parallel loop in a kernel, whose iterations read running totals.
  std::vector<Buffer> fills;  // The arrays of which a kernel writes all and reads nothing.

  bool IsOverTasks() const { return fixed && parallel; }
  bool operator==(const Schedule&) const = default;
};

// Counts from `begin` up to `end` by one. The bounds are evaluated once, and read no memory.
struct For {
  Var var;
  Expr begin;
  Expr end;
  Block body;
  Schedule schedule;
};

inline Expr Length(const For& loop) { return Sub(loop.end, loop.begin); }
inline Wide MaxLength(const For& loop) { return Length(loop)->range.hi; }

// Repeats until an Exit leaves it.
struct Repeat {
  Block body;
};

struct If {
  Expr condition;
  Block then_body;
  Block else_body;
};

// Scope and Exit stand for break, continue and return alike.
struct Scope {
  int label;
  Block body;
};

// Jumps to the end of the enclosing Scope with this label.
struct Exit {
  int label;
};

// Ends the call with a failure unless the condition holds. The frontend knows what the site means.
struct Check {
  Expr condition;
  int site;
  std::vector<Expr> details;
};
inline constexpr int kMaxCheckDetails = 6;

// Calls back into the frontend. Inputs and outputs are scalars and slots. The call may read and
// write whatever its input slots refer to.
struct HostCall {
  int site;
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
};

// The file is a number in the frontend's table. Line 0 is nowhere.
struct Location {
  int file = 0;
  int line = 0;

  auto operator<=>(const Location&) const = default;
};

struct StmtNode {
  using Kind =
      std::variant<Let, Alloc, View, Bind, Store, For, Repeat, If, Scope, Exit, Check, HostCall>;
  Kind kind;
  Location location;
};

Stmt MakeStmt(StmtNode::Kind kind, Location location);

template <typename T>
const T* As(const Stmt& stmt) {
  return std::get_if<T>(&stmt->kind);
}

// A counter whose interval follows from the bounds of its loop.
Var MakeCounter(std::string name, const Expr& begin, const Expr& end);

// A scalar (`var`) or an array (`buffer`). Each reads one word of the arguments, at its position.
struct Param {
  int position;
  Var var;
  Buffer buffer;
  Layout layout;
};

inline constexpr int kMaxThreads = 1024;

struct Function {
  std::string name;
  std::vector<Param> params;
  // Conditions on the parameters. Where one fails, the call does nothing and says so.
  std::vector<Expr> guards;
  // Scalars and slots, which the caller reads when the body ends.
  std::vector<Buffer> results;
  Block body;
  // Arrays whose stores go past the caches if they are too large for those. No result changes.
  std::vector<Buffer> streams;
  // How many threads the call may use. No result may depend on it.
  Var threads = MakeVar("threads", Type::kIndex, Interval{1, kMaxThreads});
};

}  // namespace docc
