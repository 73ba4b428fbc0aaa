#include "compiler/ir/expr.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "compiler/ir/errors.h"
#include "compiler/ir/fold.h"
#include "compiler/ir/interval.h"

namespace docc {
namespace {

std::atomic<int64_t> next_id{0};

size_t Mix(size_t seed, size_t value) { return (seed ^ value) * 0x9e3779b97f4a7c15 + (seed >> 29); }

Expr Finish(ExprNode node) {
  node.hash = Mix(static_cast<size_t>(node.op) + 1, static_cast<size_t>(node.type));
  if (node.op == Op::kConst) {
    node.hash = Mix(node.hash, std::bit_cast<size_t>(node.real) ^ size_t(node.range.lo));
  }
  if (node.var) node.hash = Mix(node.hash, node.var->id);
  if (node.buffer) node.hash = Mix(node.hash, node.buffer->id);
  node.reads_memory = node.op == Op::kLoad;
  for (const Expr& arg : node.args) {
    node.hash = Mix(node.hash, arg->hash);
    node.size = std::min(node.size + arg->size, 1 << 20);
    node.reads_memory |= arg->reads_memory;
  }
  return std::make_shared<const ExprNode>(std::move(node));
}

Expr Operation(Op op, Type type, std::vector<Expr> args) {
  const Interval range = RangeOf(op, type, args);
  if (!IsFloat(type) && range.lo == range.hi) return IntConst(type, range.lo);
  return Finish({.op = op, .type = type, .args = std::move(args), .range = range});
}

Type ResultType(Op op, const std::vector<Expr>& args) {
  const OpInfo& info = Info(op);
  auto fail = [&](const std::string& why) {
    return InvalidInput(std::string(info.name) + " " + why);
  };
  if (op < Op::kSelect) throw fail("is not an operation on operands");
  if (std::ssize(args) != info.arity)
    throw fail("takes " + std::to_string(info.arity) + " operands");
  const Type type = args.back()->type;
  if (op == Op::kSelect && args[0]->type != Type::kBool) throw fail("needs a bool condition");
  for (size_t i = op == Op::kSelect; i < args.size(); ++i) {
    if (args[i]->type != type) {
      throw fail("mixes " + std::string(Name(args[i]->type)) + " and " + std::string(Name(type)));
    }
  }
  const int domain = type == Type::kBool ? kBools : IsFloat(type) ? kFloats : kIntegers;
  if (!(info.domain & domain) || (IsHalf(type) && op != Op::kSelect)) {
    throw fail("does not take " + std::string(Name(type)));
  }
  return info.predicate ? Type::kBool : type;
}

}  // namespace

Var MakeVar(std::string name, Type type, std::optional<Interval> range) {
  return std::make_shared<const VarNode>(
      VarNode{next_id++, std::move(name), type, range.value_or(FullRange(type))});
}

Buffer MakeBuffer(BufferNode description) {
  description.id = next_id++;
  return std::make_shared<const BufferNode>(std::move(description));
}

Buffer MakeBuffer(std::string name, Type type, int rank) {
  return MakeBuffer({.name = std::move(name), .type = type, .rank = rank});
}

bool MayAlias(const Buffer& a, const Buffer& b) {
  if (a == b) return true;
  const auto& [older, newer] = std::minmax(a, b, ById());
  return std::ranges::find(newer->aliases, older) != newer->aliases.end();
}

Expr IntConst(Type type, Wide value) {
  if (IsFloat(type)) throw InvalidInput("an integer constant needs an integer type");
  const Interval full = FullRange(type);
  value = ((value - full.lo) & (full.hi - full.lo)) + full.lo;
  return Finish({.op = Op::kConst, .type = type, .range = {value, value}});
}

Expr FloatConst(Type type, double value) {
  if (!IsFloat(type)) throw InvalidInput("a real constant needs a floating-point type");
  if (type == Type::kF32) value = static_cast<float>(value);
  return Finish({.op = Op::kConst, .type = type, .real = value});
}

Expr Number(Type type, int value) {
  return IsFloat(type) ? FloatConst(type, value) : IntConst(type, value);
}

Expr Index(int64_t value) { return IntConst(Type::kIndex, value); }

Expr Bool(bool value) { return IntConst(Type::kBool, value); }

Expr Ref(const Var& var) {
  return Finish({.op = Op::kVar, .type = var->type, .var = var, .range = var->range});
}

Expr Load(const Buffer& buffer, std::vector<Expr> indices) {
  if (buffer->is_slot) throw InvalidInput("slot " + buffer->name + " has no elements");
  if (std::ssize(indices) != buffer->rank) {
    throw InvalidInput(buffer->name + " takes " + std::to_string(buffer->rank) + " subscripts");
  }
  for (const Expr& index : indices) {
    if (index->type != Type::kIndex) throw InvalidInput("a subscript must be of type index");
  }
  return Finish({.op = Op::kLoad,
                 .type = buffer->type,
                 .args = std::move(indices),
                 .buffer = buffer,
                 .range = FullRange(buffer->type)});
}

Expr Cast(Type type, const Expr& value) {
  if (Expr folded = FoldCast(type, value)) return folded;
  return Operation(Op::kCast, type, {value});
}

Expr Apply(Op op, std::vector<Expr> args) {
  const Type type = ResultType(op, args);
  if (Expr folded = Fold(op, args)) return folded;
  return Operation(op, type, std::move(args));
}

Expr WithArgs(const Expr& e, std::vector<Expr> args) {
  if (args == e->args) return e;
  if (e->op == Op::kLoad) return Load(e->buffer, std::move(args));
  if (e->op == Op::kCast) return Cast(e->type, args[0]);
  return Apply(e->op, std::move(args));
}

Expr Identity(Op reduction, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (reduction) {
    case Op::kMul:
      return Number(type, 1);
    case Op::kAnd:
      return IntConst(type, -1);
    case Op::kMin:
    case Op::kPickMin:
      return IsFloat(type) ? FloatConst(type, kInfinity) : IntConst(type, FullRange(type).hi);
    case Op::kMax:
    case Op::kPickMax:
      return IsFloat(type) ? FloatConst(type, -kInfinity) : IntConst(type, FullRange(type).lo);
    default:
      return IsFloat(type) ? FloatConst(type, -0.0) : IntConst(type, 0);
  }
}

std::optional<int64_t> AsInt(const Expr& e) {
  if (!IsConst(e) || IsFloat(e->type) || !FullRange(Type::kI64).Contains(e->range)) {
    return std::nullopt;
  }
  return static_cast<int64_t>(e->range.lo);
}

std::strong_ordering Compare(const Expr& a, const Expr& b) {
  if (a == b) return std::strong_ordering::equal;
  if (a->op != b->op) return a->op <=> b->op;
  if (a->type != b->type) return a->type <=> b->type;
  if (a->op == Op::kVar) return a->var->id <=> b->var->id;
  if (a->op == Op::kConst) {
    if (!IsFloat(a->type)) return a->range.lo <=> b->range.lo;
    return std::bit_cast<int64_t>(a->real) <=> std::bit_cast<int64_t>(b->real);
  }
  if (a->buffer != b->buffer) return a->buffer->id <=> b->buffer->id;
  for (size_t i = 0; i < a->args.size(); ++i) {
    if (auto order = Compare(a->args[i], b->args[i]); order != 0) return order;
  }
  return std::strong_ordering::equal;
}

bool Same(const Expr& a, const Expr& b) { return a->hash == b->hash && Compare(a, b) == 0; }

bool Same(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  return std::ranges::equal(a, b, [](const Expr& x, const Expr& y) { return Same(x, y); });
}

}  // namespace docc
