#include "compiler/codegen/c/parallel_loop.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/codegen/c/outline.h"
#include "compiler/codegen/c/statements.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// When threads divide each row among them, they cut it at multiples of this many elements, so that
// they rarely share a cache line.
constexpr int kWideStep = 64;
// Limits on the chunks' private copies of the arrays that a loop reduces into: their combined size,
// and the cycles of work that a chunk needs for each byte that it must initialize and merge.
constexpr int kMaxTotalsBytes = 4 << 20;
constexpr int kCyclesPerTotalsByte = 12;
constexpr int kMaxChunksWithTotals = 16;

class ParallelLoop {
 public:
  ParallelLoop(const Stmt& stmt, Unit& unit, MemoryText& memory)
      : stmt_(stmt),
        loop_(*As<For>(stmt)),
        unit_(unit),
        memory_(memory),
        text_(unit),
        shared_stmt_(loop_.cpu().parallel_inner ? loop_.body[0] : stmt),
        shared_(*As<For>(shared_stmt_)),
        reductions_(Reductions(loop_)) {
    for (const Access& access : Accesses::Of(loop_.body).list) {
      if (std::ranges::count(loop_.cpu().totals, access.buffer))
        totals_[access.buffer] = *access.reduce;
    }
  }

  // `shares` is how many threads the estimated work is worth.
  void Write(Code& code) {
    const Outline outline = WriteFunction();
    code.Open();
    code.Line("f64 work = " + text_(Work({stmt_})) + ";");
    code.Line(
        loop_.cpu().fixed
            ? "f64 shares = " + text_(Length(loop_)) + ";"
            : "f64 shares = work * " +
                  text_(FloatConst(Type::kF64,
                                   1.0 / unit_.options.at(stmt_->location).parallel_min_work)) +
                  ";");
    AllocateParts(code);
    outline.WriteClosure(code);
    const bool wide = loop_.cpu().parallel_inner;
    const int step =
        wide && !HasRowsOfItsOwn() ? kWideStep : shared_.cpu().lanes * shared_.cpu().unroll;
    code.Line(
        Fill("int chunks = $5(context, $0, &closure, $1, $2, $3, "
             "shares, $4);",
             {outline.name(), text_(shared_.begin), text_(shared_.end), to_string(step),
              wide                                     ? "DOCC_WIDE_SPLIT"
              : reductions_.empty() && totals_.empty() ? "DOCC_ANY_SPLIT"
                                                       : "DOCC_FIXED_SPLIT",
              unit_.prelude.Service("parallel_for")}));
    code.Line("if (unlikely(!chunks && context->line)) return DOCC_FAILED;");
    code.Line("if (unlikely(!chunks)) " + FailAt(stmt_->location, unit_));
    code.Line("fuel -= work < DOCC_FUEL ? (i64)work : DOCC_FUEL;");
    CombineParts(code);
    code.Close();
  }

 private:
  bool HasRowsOfItsOwn() const { return HasLoop(shared_.body) && shared_.cpu().lanes == 1; }

  Outline WriteFunction() {
    const Var begin = MakeVar("first", Type::kIndex, shared_.var->range);
    const Var end =
        MakeVar("last", Type::kIndex, Interval{shared_.var->range.lo, shared_.var->range.hi + 1});
    const CpuSchedule schedule{.lanes = shared_.cpu().lanes,
                               .unroll = shared_.cpu().unroll,
                               .masked = shared_.cpu().masked};
    Stmt chunk = WithSchedule(WithBounds(shared_stmt_, Ref(begin), Ref(end)), schedule);
    if (loop_.cpu().parallel_inner) chunk = WithSchedule(WithBody(stmt_, {chunk}), {});
    BufferSet own;
    for (const auto& [scalar, op] : reductions_) own.insert(scalar);
    Outline outline("parallel", chunk, {begin, end}, own, unit_);
    for (const Buffer& scalar : own)
      outline.Capture(ValueType(scalar->type) + "*", unit_.names(scalar) + "parts");
    // The first chunk reduces into the array itself, and each other chunk into a private copy.
    for (const auto& [array, op] : totals_) {
      const string name = unit_.names(array);
      outline.Capture(ElementType(array->type) + "*", name + "parts");
      outline.Capture("i64", name + "size");
      outline.Replace(name, Fill("chunk ? c->$0parts + (chunk - 1) * c->$0size : c->$0", {name}));
    }
    outline.Define("chunk", [&](Code& code) {
      for (const auto& [scalar, op] : reductions_) {
        code.Line(text_.Declaration(scalar));
        code.Line(text_.Statement(Store{scalar, {}, Identity(op, scalar->type)}));
      }
      for (const auto& [array, op] : totals_) {
        code.Line(Fill("if (chunk) for (i64 e = 0; e < $0size; ++e) $0[e] = $1;",
                       {unit_.names(array), text_(Identity(op, array->type))}));
      }
      StatementText(unit_, memory_, code).Write(Block{chunk});
      for (const auto& [scalar, op] : reductions_) {
        code.Line(Fill("$0parts[chunk] = $1;", {unit_.names(scalar), text_(Load(scalar))}));
      }
    });
    return outline;
  }

  // Makes room for each chunk's partial results. The runtime makes at most 2 * `shares` chunks, so
  // lowering `shares` limits the number of private copies.
  void AllocateParts(Code& code) {
    for (const auto& [scalar, op] : reductions_) {
      code.Line(
          Fill("$0 $1parts[DOCC_MAX_CHUNKS];", {ValueType(scalar->type), unit_.names(scalar)}));
    }
    if (totals_.empty()) return;
    code.Line("f64 bytes = 1;");
    for (const auto& [array, op] : totals_) {
      const Expr size = Mul(unit_.layouts.Of(array).shape[0], unit_.layouts.Stride(array, 0));
      code.Line(Fill("i64 $0size = $1;", {unit_.names(array), text_(size)}));
      code.Line(
          Fill("bytes += $0size * $1.0;", {unit_.names(array), to_string(ByteSize(array->type))}));
    }
    // A tiny `parallel_min_work` asks for threads whatever they cost, so it lowers this limit too.
    const int64_t cycles = std::min<int64_t>(
        kCyclesPerTotalsByte, unit_.options.at(stmt_->location).parallel_min_work - 1);
    for (const string& most : {Fill("work / ($0 * bytes + 1)", {to_string(2 * cycles)}),
                               Fill("$0 / bytes + 0.5", {to_string(kMaxTotalsBytes / 2)}),
                               to_string(kMaxChunksWithTotals / 2)}) {
      code.Line(Fill("if (!(shares < $0)) shares = $0;", {most}));
    }
    for (const auto& [array, op] : totals_) {
      const string name = unit_.names(array);
      code.Line(Fill("$0* $1parts = 0;", {ElementType(array->type), name}));
      code.Line(
          Fill("if (shares >= 1 && unlikely(!($0parts = $3(context, "
               "((i64)(2 * shares) - 1) * $0size * $1)))) $2",
               {name, to_string(ByteSize(array->type)), FailAt(stmt_->location, unit_),
                unit_.prelude.Service("allocate")}));
    }
  }

  // Partial results are combined in chunk order, so the total does not depend on thread timing.
  void CombineParts(Code& code) {
    for (const auto& [scalar, op] : reductions_) {
      const Var part = MakeVar("part", scalar->type);
      code.Open("for (int chunk = 0; chunk < chunks; ++chunk)");
      code.Line(Fill("$0 $1 = $2parts[chunk];",
                     {ValueType(scalar->type), unit_.names(part), unit_.names(scalar)}));
      code.Line(text_.Statement(Store{scalar, {}, Ref(part), op}));
      code.Close();
    }
    for (const auto& [array, op] : totals_) {
      const string name = unit_.names(array), test = array->type == Type::kBool ? " != 0" : "";
      const Expr pair = Apply(op, {Ref(MakeVar("", array->type)), Ref(MakeVar("", array->type))});
      code.Open(Fill(
          "for (int chunk = 1; chunk < chunks; ++chunk) for (i64 e = 0; e < $0size; ++e)", {name}));
      const string part = Fill("$0parts[(chunk - 1) * $0size + e]", {name});
      // An element that the chunk left alone is not written, as another thread may be using it.
      const string changed = Fill(
          op == Op::kAdd && IsFloat(array->type) ? "$0 != 0 || !__builtin_signbit($0)" : "$0 != $1",
          {part, text_(Identity(op, array->type))});
      code.Line(
          Fill("if ($0) $1[e] = $2;",
               {changed, name, text_.Operation(pair, {"(" + name + "[e]" + test + ")", part})}));
      code.Close();
      code.Line(Release(name + "parts", unit_));
    }
  }

  const Stmt& stmt_;
  const For& loop_;
  Unit& unit_;
  MemoryText& memory_;
  ScalarText text_;
  // The loop whose iterations the threads share.
  const Stmt shared_stmt_;
  const For& shared_;
  std::map<Buffer, Op, ById> reductions_, totals_;
};

}  // namespace

void WriteParallelLoop(const Stmt& stmt, Unit& unit, MemoryText& memory, Code& code) {
  ParallelLoop(stmt, unit, memory).Write(code);
}

}  // namespace docc
