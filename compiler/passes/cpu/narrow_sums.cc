#include "compiler/analysis/dependence.h"
#include "compiler/analysis/lanes.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {
namespace {

// The sum of this many booleans fits an i16, and that of as many 8- or 16-bit integers an i32.
constexpr int64_t kBlock = 1 << 14;

// The narrowest type that holds the sum of a block of these terms.
std::optional<Type> PartType(const Expr& term) {
  if (term->op != Op::kCast || IsFloat(term->args[0]->type)) return std::nullopt;
  const Interval sums{std::min<Wide>(kBlock * term->range.lo, 0), kBlock * term->range.hi};
  for (const Type type : {Type::kI16, Type::kI32}) {
    if (ByteSize(type) < ByteSize(term->type) && FullRange(type).Contains(sums)) return type;
  }
  return std::nullopt;
}

// for i { s += i64(b[i]) }
//   =>   for block { part = 0; for i in block { part += i16(b[i]) }; s += i64(part) }
Block Narrow(const Stmt& stmt, const Facts& facts, const Layouts& layouts) {
  const For& loop = *As<For>(stmt);
  if (HasLoop(loop.body) || loop.schedule != Schedule{} || !HasModestBounds(loop)) return {stmt};
  auto make = [&](StmtNode::Kind kind) { return MakeStmt(std::move(kind), stmt->location); };
  Block before, after;
  const Block body = Rewrite(loop.body, [&](const Stmt& inner) -> Block {
    const Store* store = As<Store>(inner);
    if (!store || store->reduce != Op::kAdd || !IsInteger(store->value->type)) return {inner};
    const std::optional<Type> type = PartType(store->value);
    if (!type || !Reductions(loop).contains(store->buffer)) return {inner};
    const Buffer part = MakeBuffer("part", *type, 0);
    Append(before, {make(Alloc{part}), make(Store{part, {}, IntConst(*type, 0)})});
    after.push_back(
        make(Store{store->buffer, {}, Cast(store->buffer->type, Load(part)), Op::kAdd}));
    return {
        MakeStmt(Store{part, {}, Cast(*type, store->value->args[0]), Op::kAdd}, inner->location)};
  });
  if (before.empty()) return {stmt};
  const Stmt narrow = WithBody(stmt, body);
  const Lanes lanes(*As<For>(narrow), layouts);
  if (lanes.Gathers() || lanes.WidestValue() == Lanes(loop, layouts).WidestValue() ||
      !IsParallel(stmt, facts)) {
    return {stmt};
  }
  const Stmt blocks = StripMine(narrow, Index(kBlock));
  Append(before, As<For>(blocks)->body);
  Append(before, after);
  return {WithBody(blocks, std::move(before))};
}

}  // namespace

void NarrowSums(Function& function, const Options&) {
  const Layouts layouts(function);
  function.body = RewriteLoops(
      function.body, Facts::AtEntry(function),
      [&](const Stmt& stmt, const Facts& facts) { return Narrow(stmt, facts, layouts); });
}

}  // namespace docc
