// Expressions: immutable, pure and typed. The constructors check types and fold constants.
#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/op.h"
#include "compiler/ir/type.h"

namespace docc {

// A value that is bound once: a parameter, a loop counter or a Let.
struct VarNode {
  int64_t id;
  std::string name;
  Type type;
  Interval range;
};
using Var = std::shared_ptr<const VarNode>;

Var MakeVar(std::string name, Type type, std::optional<Interval> range = std::nullopt);

struct BufferNode;
using Buffer = std::shared_ptr<const BufferNode>;

// A name for memory. Its shape is given where it is declared. Rank 0 is a mutable scalar.
struct BufferNode {
  int64_t id;
  std::string name;
  Type type;
  int rank;
  // A slot has no elements: it is a variable that refers to the memory of some other buffer.
  bool is_slot = false;
  // Two different subscripts may name one element, as with a stride of zero.
  bool overlaps_itself = false;
  // The earlier buffers with which this one may share memory. The relation is not transitive.
  std::vector<Buffer> aliases;
  // Where a view starts, in bytes, if that is the same in every call. It then needs no variable.
  std::optional<int> address;

  bool IsScalar() const { return rank == 0 && !is_slot; }
};

// A new buffer like `description`, with a fresh id.
Buffer MakeBuffer(BufferNode description);
Buffer MakeBuffer(std::string name, Type type, int rank);
bool MayAlias(const Buffer& a, const Buffer& b);

// Orders variables and buffers by creation, which unlike their addresses is the same in every run.
struct ById {
  template <typename T>
  bool operator()(const T& a, const T& b) const {
    return a->id < b->id;
  }
};

struct ExprNode;
using Expr = std::shared_ptr<const ExprNode>;

struct ExprNode {
  Op op;
  Type type;
  std::vector<Expr> args;  // The subscripts of a kLoad.
  Var var;                 // kVar
  Buffer buffer;           // kLoad
  double real = 0;         // A floating-point kConst. An integer's value is its range.

  // Derived when the node is built.
  Interval range;
  size_t hash = 0;
  int size = 1;
  bool reads_memory = false;
};

Expr IntConst(Type type, Wide value);  // Wraps the value into the type.
Expr FloatConst(Type type, double value);
Expr Number(Type type, int value);
inline Expr Real(double value) { return FloatConst(Type::kF64, value); }
Expr Index(int64_t value);
Expr Bool(bool value);
Expr Ref(const Var& var);
Expr Load(const Buffer& buffer, std::vector<Expr> indices = {});
Expr Cast(Type type, const Expr& value);
Expr Apply(Op op, std::vector<Expr> args);

// The same operation on other operands.
Expr WithArgs(const Expr& e, std::vector<Expr> args);

// The value that leaves the other operand of a reduction unchanged.
Expr Identity(Op reduction, Type type);

inline Expr Add(const Expr& a, const Expr& b) { return Apply(Op::kAdd, {a, b}); }
inline Expr Sub(const Expr& a, const Expr& b) { return Apply(Op::kSub, {a, b}); }
inline Expr Mul(const Expr& a, const Expr& b) { return Apply(Op::kMul, {a, b}); }
inline Expr FloorDiv(const Expr& a, const Expr& b) { return Apply(Op::kFloorDiv, {a, b}); }
inline Expr CeilDiv(const Expr& a, const Expr& b) { return FloorDiv(Add(a, Sub(b, Index(1))), b); }
inline Expr Min(const Expr& a, const Expr& b) { return Apply(Op::kMin, {a, b}); }
inline Expr Max(const Expr& a, const Expr& b) { return Apply(Op::kMax, {a, b}); }
inline Expr Eq(const Expr& a, const Expr& b) { return Apply(Op::kEq, {a, b}); }
inline Expr Ne(const Expr& a, const Expr& b) { return Apply(Op::kNe, {a, b}); }
inline Expr Lt(const Expr& a, const Expr& b) { return Apply(Op::kLt, {a, b}); }
inline Expr Le(const Expr& a, const Expr& b) { return Apply(Op::kLe, {a, b}); }
inline Expr And(const Expr& a, const Expr& b) { return Apply(Op::kAnd, {a, b}); }
inline Expr Or(const Expr& a, const Expr& b) { return Apply(Op::kOr, {a, b}); }
inline Expr Not(const Expr& a) { return Apply(Op::kNot, {a}); }
inline Expr Select(const Expr& condition, const Expr& a, const Expr& b) {
  return Apply(Op::kSelect, {condition, a, b});
}

inline bool IsConst(const Expr& e) { return e->op == Op::kConst; }
// The value of an integer or boolean constant that fits 64 signed bits.
std::optional<int64_t> AsInt(const Expr& e);
inline bool IsTrue(const Expr& e) { return AsInt(e) == 1; }
inline bool IsFalse(const Expr& e) { return AsInt(e) == 0; }

// Structural comparison. `==` on an Expr compares addresses.
std::strong_ordering Compare(const Expr& a, const Expr& b);
bool Same(const Expr& a, const Expr& b);
bool Same(const std::vector<Expr>& a, const std::vector<Expr>& b);

struct ByStructure {
  bool operator()(const Expr& a, const Expr& b) const { return Compare(a, b) < 0; }
};

}  // namespace docc
