// Statements, functions and modules: structured, immutable loop nests over buffers.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/expr.h"
#include "compiler/runtime/core/abi.h"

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

// How a loop runs on a CPU. That includes the host code of a GPU target.
struct CpuSchedule {
  bool parallel = false;
  // This loop's body is one inner loop, whose iterations are divided among threads. Each thread
  // runs every iteration of this loop on its part of the inner one.
  bool parallel_inner = false;
  int lanes = 1;
  int unroll = 1;       // Vectors in one step.
  bool masked = false;  // The last iterations are a step with fewer lanes, rather than scalar code.
  int jam = 1;          // Iterations that go through the loops inside together.
  // The pass that made the loop, as tiling does, has decided how it runs, and the scheduler must
  // leave it alone. If it is also parallel, it is a loop over tasks: each iteration is worth a
  // thread.
  bool fixed = false;
  // The user wrote the loop, and wants its iterations run one after another. It is not reordered,
  // fused, unrolled or vectorized, though the loops inside it may be.
  bool in_order = false;
  // Dense arrays that a parallel loop only reduces into. Each chunk of it gets a private copy.
  std::vector<Buffer> totals;

  bool IsOverTasks() const { return fixed && parallel; }
  bool operator==(const CpuSchedule&) const = default;
};

// How a loop runs on a GPU.
struct GpuSchedule {
  enum Level {
    // This loop and the kGrid loops directly inside it form a kernel. A group of lanes (threads)
    // runs each iteration. The lanes divide kLanes and kScan loops, and all run everything else.
    kGrid,
    kLanes,
    kScan,  // As kLanes, but the iterations read running totals.
  };

  Level level;
  int vector = 1;               // Iterations of a grid loop that a thread loads and stores at once.
  std::vector<Buffer> atomics;  // The arrays that iterations combine into, atomically.
  std::vector<Buffer> fills;    // The arrays of which a kernel writes all and reads nothing.

  bool operator==(const GpuSchedule&) const = default;
};

// No schedule changes what a loop means. The default runs it in order, on one thread.
using Schedule = std::variant<CpuSchedule, GpuSchedule>;

// Counts from `begin` up to `end` by one. The bounds are evaluated once, and read no memory.
struct For {
  Var var;
  Expr begin;
  Expr end;
  Block body;
  Schedule schedule;

  // The default, for a loop that runs on a GPU.
  const CpuSchedule& cpu() const;
  // Null for a loop that runs on a CPU, or in order within a kernel.
  const GpuSchedule* gpu() const { return std::get_if<GpuSchedule>(&schedule); }
  bool IsGrid() const { return gpu() && gpu()->level == GpuSchedule::kGrid; }
  bool IsOverLanes() const { return gpu() && !IsGrid(); }
  // The iterations in one vector, on either kind of device.
  int VectorWidth() const { return gpu() ? gpu()->vector : cpu().lanes; }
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

// Ends the call with a failure unless the condition holds. A site is the number of an entry in the
// frontend's table, which for a check has the exception to raise.
struct Check {
  Expr condition;
  int site;
  std::vector<Expr> details;
};
inline constexpr int kMaxCheckDetails = 6;

// Runs a function of the module, or an external one: a function of the runtime's that takes and
// gives words (see runtime/core/abi.h). The statement declares all that the callee may do.
//
// The arguments are the values, then `reads`, then `writes`. An array is passed by its address. An
// external function may also be given scalars and slots, and may give slots.
struct Call {
  std::string callee;
  bool is_external = false;
  std::vector<Expr> values;
  std::vector<Buffer> reads;
  std::vector<Buffer> writes;  // Arrays that it may both read and write.
  std::vector<Buffer> results;
  bool fails = false;   // It may end the whole call with a failure, as a Check does.
  bool opaque = false;  // It may touch any array, and state that the IR does not show.
};

// A call back into the frontend. The entry for `site` in its table has the function to call.
Call HostCall(int site, std::vector<Buffer> inputs, std::vector<Buffer> outputs);

// One of the indices of a Contract. It counts from `begin` up to `end`, like a For.
struct Axis {
  Var var;
  Expr begin;
  Expr end;

  For Around(Block body = {}, Schedule schedule = {}) const {
    return {var, begin, end, std::move(body), std::move(schedule)};
  }
};

inline Expr Length(const Axis& axis) { return Sub(axis.end, axis.begin); }

// A matrix product, which a library computes:
//
//   for row { for column { c = 0;  for inner { c += alpha * a * b };  epilogue } }
//
// c shares no memory with what the sum reads. The runs of the epilogue are independent of each
// other, and leave a, b and alpha alone. No bound depends on another axis.
//
// Traversals that only read (Walk, ForEachBlock) see the statement as `loops`, so no analysis needs
// a case for it. Those that rewrite (MapExprs, MapBlocks) reach its fields and its epilogue, so no
// loop pass can pull it apart.
struct Contract {
  // The operand that the program multiplies by alpha before it takes the product, if that matters:
  // a huge or tiny alpha may be there to keep the products within range.
  enum Scaled { kNeither, kA, kB };

  std::optional<Axis> batch;  // On a GPU, an outermost loop over independent products.
  Axis row, column, inner;
  // Loads that move by fixed strides: c[row, column], a[row, inner] and b[inner, column]. c is f32
  // or f64. a and b have its type, or are both bf16 beside f32.
  Expr c, a, b;
  Expr alpha;
  Scaled scaled = kNeither;
  bool clears = false;  // Whether `c = 0` is there.
  Block epilogue;
  bool by_columns = false;        // The loop over the columns is the outer one.
  CpuSchedule epilogue_schedule;  // That of the inner one of those two loops.
  Block loops;                    // MakeStmt derives it from the other fields.

  std::vector<Axis> Axes() const;
  // What is added to c.
  Expr Term() const;
};

// The file is a number in the frontend's table. Line 0 is nowhere.
struct Location {
  int file = 0;
  int line = 0;

  auto operator<=>(const Location&) const = default;
};

struct StmtNode {
  // A new kind must declare its effects in effects.cc, and its fields in walk.cc.
  using Kind = std::variant<Let, Alloc, View, Bind, Store, For, Repeat, If, Scope, Exit, Check,
                            Call, Contract>;
  Kind kind;
  Location location;
};

Stmt MakeStmt(StmtNode::Kind kind, Location location);

template <typename T>
const T* As(const Stmt& stmt) {
  return std::get_if<T>(&stmt->kind);
}

// Whether the statement calls a function of the module.
inline bool IsModuleCall(const Stmt& stmt) {
  return As<Call>(stmt) && !As<Call>(stmt)->is_external;
}

// The site, if the statement is a HostCall.
std::optional<int> HostSite(const Stmt& stmt);

// A counter whose interval follows from the bounds of its loop.
Var MakeCounter(std::string name, const Expr& begin, const Expr& end);

// A scalar (`var`) or an array (`buffer`). Each reads one word of the arguments, at its position.
struct Param {
  int position;
  Var var;
  Buffer buffer;
  Layout layout;
};

// Which of the caller's arrays a function announces its writes to, so that the caller can undo them
// if the call fails.
enum class Undo {
  kNothing,
  kParams,
  kAll,  // Also those that it reaches through slots.
};

struct Function {
  std::string name;
  std::vector<Param> params;
  // Conditions on the parameters. If one fails, the call returns at once and reports that.
  std::vector<Expr> guards;
  // Scalars and slots, which the caller reads when the body ends.
  std::vector<Buffer> results;
  Block body;
  // Arrays that get non-temporal stores if they are too large for the caches. No result changes.
  std::vector<Buffer> streams;
  Undo undo = Undo::kNothing;  // For the entry.
  // How many threads the call may use. No result may depend on it.
  Var threads = MakeVar("threads", Type::kIndex, Interval{1, kMaxThreads});
};

// Functions that may call each other, and themselves, by name. The last one is the entry: it is
// called only from outside, and only it may have guards.
struct Module {
  std::vector<Function> functions;

  const Function& entry() const { return functions.back(); }
};

}  // namespace docc
