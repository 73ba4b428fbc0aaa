#include "compiler/codegen/gpu/kernel_statements.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/kernels.h"
#include "compiler/analysis/scans.h"
#include "compiler/codegen/gpu/dialect.h"
#include "compiler/symbolic/linear.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// The unroll factor of a loop that lanes share, and the largest body that is unrolled.
constexpr int kBatch = 4, kMaxBatchedSize = 64;

string Steps(const For& loop, Unit& unit) {
  if (const std::optional<int64_t> length = ConstantDifference(loop.end, loop.begin))
    return to_string(*length > 0 ? (*length - 1) / loop.VectorWidth() + 1 : 0) + "UL";
  const string steps = unit.prelude.Function("u64", "steps", "i64 begin, i64 end, int size", [] {
    return "return begin < end ? ((u64)end - begin - 1) / size + 1 : 0;";
  });
  const ScalarText text(unit);
  return Fill("$0($1, $2, $3)",
              {steps, text(loop.begin), text(loop.end), to_string(loop.VectorWidth())});
}

}  // namespace

string Iterations(const std::vector<const For*>& nest, Unit& unit) {
  return Join(std::ssize(nest), [&](int k) { return Steps(*nest[k], unit); }, " * ");
}

void WriteCounters(const std::vector<const For*>& nest, const string& number, Unit& unit,
                   Code& code) {
  string rest = number;
  for (size_t k = nest.size(); k-- > 0;) {
    const For& loop = *nest[k];
    string step = rest;
    if (k) {
      const string steps = Steps(loop, unit), next = unit.names.Fresh("rest");
      code.Line(Fill("const u64 $0 = $1 / $2;", {next, rest, steps}));
      step = Fill("($0 - $1 * $2)", {std::exchange(rest, next), next, steps});
    }
    if (loop.VectorWidth() > 1) step += " * " + to_string(loop.VectorWidth());
    code.Line(Fill("const i64 $0 = $1 + $2;",
                   {unit.names(loop.var), ScalarText(unit)(loop.begin), step}));
  }
}

KernelStatements::KernelStatements(Unit& unit, Code& code, bool has_lanes, BufferSet partials)
    : unit_(unit), code_(code), text_(unit), in_step_(has_lanes), partials_(std::move(partials)) {}

void KernelStatements::WriteIteration(const For& loop) {
  atomics_.insert(loop.gpu()->atomics.begin(), loop.gpu()->atomics.end());
  // The group's previous iteration used the same local arrays, so reusing them may need a barrier.
  const BufferSet own = Accesses::Of(loop.body).own_memory;
  unordered_ = Visible(Effects::Of(loop.body));
  for (BufferSet* each : {&unordered_.reads, &unordered_.writes})
    std::erase_if(*each, [&](const Buffer& array) { return !own.contains(array); });
  loop.VectorWidth() > 1 ? WriteInVectors(loop) : Write(loop.body);
}

Effects KernelStatements::Visible(Effects effects) const {
  for (BufferSet* each : {&effects.reads, &effects.writes})
    std::erase_if(*each,
                  [&](const Buffer& b) { return !b->rank || unit_.thread_arrays.contains(b); });
  return effects;
}

void KernelStatements::Order(const Effects& next) {
  if (!in_step_) return;
  if (unordered_.ConflictsWith(Visible(next))) {
    code_.Line("SYNC(lanes);");
    unordered_ = {};
  }
  unordered_.Add(Visible(next));
}

void KernelStatements::Write(const Block& block) {
  for (const Stmt& stmt : block) Write(stmt);
}

void KernelStatements::Write(const Stmt& stmt) {
  if (As<For>(stmt) && As<For>(stmt)->IsOverLanes()) return WriteShared(stmt);
  if (in_step_) Order(Effects::Of(MapBlocks(stmt, [](const Block&) { return Block{}; })));
  if (const Let* let = As<Let>(stmt)) {
    code_.Line(Fill("const $0 $1 = $2;",
                    {ValueType(let->var->type), unit_.names(let->var), text_(let->value)}));
  } else if (const Alloc* alloc = As<Alloc>(stmt)) {
    Declare(*alloc);
  } else if (const View* view = As<View>(stmt)) {
    code_.Line(
        Fill("$0* $1 = $2 + $3;", {ElementType(view->buffer->type), unit_.names(view->buffer),
                                   unit_.names(view->base), text_(view->offset)}));
  } else if (const Store* store = As<Store>(stmt)) {
    Write(*store);
  } else if (const Check* check = As<Check>(stmt)) {
    Write(*check, stmt->location);
  } else if (const Exit* exit = As<Exit>(stmt)) {
    code_.Line("goto " + std::ranges::find(scopes_, exit->label, &OpenScope::label)->c_label + ";");
  } else {
    WriteCompound(stmt);
  }
}

void KernelStatements::Declare(const Alloc& alloc) {
  const Buffer& buffer = alloc.buffer;
  if (buffer->IsScalar()) return code_.Line(text_.Declaration(buffer));
  if (!unit_.thread_arrays.contains(buffer)) return;
  int64_t elements = 1;
  for (const Expr& extent : alloc.shape) elements *= std::max<Wide>(extent->range.hi, 1);
  code_.Line(
      Fill("$0 $1[$2];", {ElementType(buffer->type), unit_.names(buffer), to_string(elements)}));
}

void KernelStatements::Write(const Store& store) {
  const Buffer& buffer = store.buffer;
  const bool is_copied =
      buffer->rank ? unit_.thread_arrays.contains(buffer) : !partials_.contains(buffer);
  const string statement =
      atomics_.contains(buffer)
          ? Fill("$0(&$1, $2);", {AtomicUpdate(*store.reduce, buffer->type, unit_),
                                  text_.Element(buffer, store.indices), text_(store.value)})
          : text_.Statement(store);
  code_.Line(in_step_ && !is_copied ? "if (lane == 0) " + statement : statement);
}

void KernelStatements::Write(const Check& check, Location location) {
  code_.Open("if (unlikely(!" + text_(check.condition) + "))");
  std::vector<string> words{to_string(check.site), to_string(location.file),
                            to_string(location.line)};
  for (const Expr& detail : check.details) words.push_back(text_(detail));
  for (size_t k = 0; k < words.size(); ++k)
    code_.Line(Fill("failure[$0] = $1;", {to_string(k), words[k]}));
  code_.Line(on_failure_);
  code_.Close();
}

// A back edge or a jump may bypass a barrier, so at the top of a loop and after any compound
// statement, all of the statement's accesses count as not yet ordered.
void KernelStatements::WriteCompound(const Stmt& stmt) {
  const Effects before = unordered_;
  Effects after = before;
  if (in_step_) after.Add(Visible(Effects::Of(stmt)));
  if (const For* loop = As<For>(stmt)) {
    const string end = unit_.names.Fresh("end");
    code_.Open(Fill("for (i64 $0 = $1, $2 = $3; $0 < $2; ++$0)",
                    {unit_.names(loop->var), text_(loop->begin), end, text_(loop->end)}));
    unordered_ = after;
    Write(loop->body);
    code_.Close();
  } else if (const Repeat* loop = As<Repeat>(stmt)) {
    code_.Open("for (;;)");
    unordered_ = after;
    Write(loop->body);
    code_.Close();
  } else if (const If* branch = As<If>(stmt)) {
    code_.Open("if (" + text_(branch->condition) + ")");
    Write(branch->then_body);
    if (!branch->else_body.empty()) code_.Else();
    unordered_ = before;
    Write(branch->else_body);
    code_.Close();
  } else {
    scopes_.push_back({As<Scope>(stmt)->label, unit_.names.Fresh("done")});
    code_.Open();
    Write(As<Scope>(stmt)->body);
    code_.Close();
    code_.Line(scopes_.back().c_label + ":;");
    scopes_.pop_back();
  }
  unordered_ = after;
}

// Writes a loop whose iterations the lanes share. A lane whose check fails must still reach the
// barriers, so it only stops iterating; afterwards the lanes agree on the earliest failure.
void KernelStatements::WriteShared(const Stmt& stmt) {
  const For& loop = *As<For>(stmt);
  const std::vector<const For*> nest = SharedNest(loop);
  const Effects effects = Effects::Of(stmt);
  Order(effects);
  const bool in_step = std::exchange(in_step_, false);
  const BufferSet atomics = atomics_;
  const Effects unordered = unordered_;
  atomics_.insert(loop.gpu()->atomics.begin(), loop.gpu()->atomics.end());
  code_.Open();
  Block body = nest.back()->body;
  std::vector<Store> totals;
  for (const auto& [scalar, op] : Reductions(loop)) {
    if (partials_.contains(scalar)) continue;
    const Buffer part = MakeBuffer("part", scalar->type, 0);
    if (op == Op::kSum) unit_.compensated.insert(part);
    body = Redirect(body, scalar, part);
    code_.Line(text_.Declaration(part));
    code_.Line(text_.Statement(Store{part, {}, Identity(op, part->type)}));
    totals.push_back({scalar, {}, Load(part), op});
  }
  const string count = unit_.names.Fresh("count"), at = unit_.names.Fresh("at");
  const string first = unit_.names.Fresh("first"), next = unit_.names.Fresh("next");
  const string failed_at = unit_.names.Fresh("failed_at");
  const string on_failure =
      std::exchange(on_failure_, Fill("$0 = $1; goto $2;", {failed_at, at, next}));
  code_.Line(Fill("const u64 $0 = $1;", {count, Iterations(nest, unit_)}));
  if (effects.checks) code_.Line(Fill("u64 $0 = ~0UL;", {failed_at}));
  const string is_active =
      Fill(effects.checks ? "$0 < $1 && $2 == ~0UL" : "$0 < $1", {at, count, failed_at});
  if (loop.gpu()->level == GpuSchedule::kScan) {
    code_.Open(Fill("for (u64 $0 = 0; $0 < $1; $0 += lanes)", {first, count}));
    code_.Line(Fill("const u64 $0 = $1 + lane;", {at, first}));
    WriteCounters(nest, at, unit_, code_);
    WriteScanStep(loop, body, is_active);
  } else {
    code_.Line(Fill("u64 $0 = lane;", {at}));
    if (!effects.checks && !HasLoop(body) && CodeSize(body) <= kMaxBatchedSize) {
      WriteBatches(nest, body, at, count);
      code_.Line("#pragma unroll 1");  // Less than a batch is left.
    }
    code_.Open(Fill("for (; $1; $0 += lanes)", {at, is_active}));
    WriteCounters(nest, at, unit_, code_);
    code_.Open();
    Write(body);
    code_.Close();
  }
  if (effects.checks) code_.Line(next + ":;");
  code_.Close();
  on_failure_ = on_failure;
  if (effects.checks) {
    code_.Line(Fill("const u64 $0 = $1($2, lanes, shared);",
                    {first, GroupTotal(Op::kMin, Type::kU64, unit_), failed_at}));
    code_.Line(Fill("if ($0 != $1) failure[0] = -1;", {first, failed_at}));
    code_.Line(Fill("if ($0 != ~0UL) $1", {first, on_failure_}));
  }
  for (Store total : totals) {
    const Var value = MakeVar("total", total.buffer->type);
    code_.Line(Fill("const $0 $1 = $2($3, lanes, shared);",
                    {ValueType(value->type), unit_.names(value),
                     GroupTotal(*total.reduce, value->type, unit_), text_(total.value)}));
    total.value = Ref(value);
    code_.Line(text_.Statement(total));
  }
  code_.Close();
  in_step_ = in_step, atomics_ = atomics, unordered_ = unordered;
}

// Unrolls kBatch iterations with no bounds test between them, so that their loads can overlap.
void KernelStatements::WriteBatches(const std::vector<const For*>& nest, const Block& body,
                                    const string& at, const string& count) {
  const std::vector<string> parts{at, count, to_string(kBatch), unit_.names.Fresh("step")};
  code_.Line("#pragma unroll 1");
  code_.Open(Fill("while ($0 + ($2 - 1) * lanes < $1)", parts));
  code_.Line("#pragma unroll");
  code_.Open(Fill("for (int $3 = 0; $3 < $2; ++$3, $0 += lanes)", parts));
  WriteCounters(nest, at, unit_, code_);
  Write(body);
  code_.Close();
  code_.Close();
}

// One step of a parallel scan. Each lane computes its own contribution, and then runs the body
// starting from the exclusive prefix: the total of all earlier iterations.
void KernelStatements::WriteScanStep(const For& loop, const Block& given, const string& is_active) {
  const Operations running = RunningTotals(loop);
  Block contribution = *Contribution(loop), body = given;
  std::map<Buffer, Buffer, ById> own;
  for (const auto& [scalar, op] : running) {
    const Buffer& copy = own[scalar] = MakeBuffer(scalar->name, scalar->type, 0);
    contribution = Redirect(contribution, scalar, copy);
    body = Redirect(body, scalar, copy);
    code_.Line(text_.Declaration(copy));
    code_.Line(text_.Statement(Store{copy, {}, Identity(op, copy->type)}));
  }
  code_.Open("if (" + is_active + ")");
  Write(contribution);
  code_.Close();
  for (const auto& [scalar, op] : running) {
    const Var before = MakeVar("before", scalar->type), all = MakeVar("all", scalar->type);
    code_.Line(Fill("$0 $1, $2 = $3($4, &$1, lanes, shared);",
                    {ValueType(scalar->type), unit_.names(all), unit_.names(before),
                     GroupPrefix(op, scalar->type, unit_), unit_.names(own[scalar])}));
    code_.Line(text_.Statement(Store{own[scalar], {}, Apply(op, {Load(scalar), Ref(before)})}));
    code_.Line(text_.Statement(Store{scalar, {}, Ref(all), op}));
  }
  code_.Open("if (" + is_active + ")");
  Write(body);
  code_.Close();
}

// Runs a thread's consecutive iterations with vector loads and stores, or one by one if too few are
// left or an address is misaligned. The loop's counter holds the first of these iterations.
void KernelStatements::WriteInVectors(const For& loop) {
  const int size = loop.VectorWidth();
  const Var offset = MakeCounter("offset", Index(0), Index(size));
  const Substitution moved{{loop.var, Add(Ref(loop.var), Ref(offset))}};
  const string step = unit_.names(offset), left = text_(Sub(loop.end, Ref(loop.var)));
  const Accesses accesses = Accesses::Of(loop.body);
  const std::vector<Expr> elements = PackedElements(loop, unit_.layouts);
  std::vector<string> conditions{left + " >= " + to_string(size)}, loads, stores;
  Block packed = loop.body;
  for (const Expr& element : elements) {
    const string type = ElementType(element->type),
                 bytes = to_string(size * ByteSize(element->type));
    const string vector = unit_.prelude.Define(type + "x" + to_string(size), [&] {
      return Fill("typedef struct __attribute__((aligned($2))) { $0 at[$1]; } $0x$1;",
                  {type, to_string(size), bytes});
    });
    const Buffer copy = MakeBuffer(element->buffer->name, element->type, 1);
    unit_.thread_arrays.insert(copy);
    unit_.layouts.Learn({MakeStmt(Alloc{copy, {Index(size)}}, {})});
    const std::vector<string> parts{vector, unit_.names(copy),
                                    text_.Element(element->buffer, element->args), type};
    conditions.push_back(Fill("(u64)&$0 % $1 == 0", {parts[2], bytes}));
    const auto first = std::ranges::find(accesses.list, element->buffer, &Access::buffer);
    loads.push_back(
        Fill(first->writes && !first->reduce ? "$0 $1all;" : "$0 $1all = GET(*($0*)&$2);", parts));
    loads.push_back(Fill("$3* $1 = $1all.at;", parts));
    if (Effects::Of(loop.body).writes.contains(element->buffer))
      stores.push_back(Fill("PUT(*($0*)&$2) = $1all;", parts));
    packed = RewriteExprs(
        packed, [&](const Expr& e) { return Same(e, element) ? Load(copy, {Ref(offset)}) : e; });
    if (Effects::Of(packed).writes.contains(element->buffer))
      packed =
          Redirect(packed, element->buffer, copy, [&](auto) { return std::vector{Ref(offset)}; });
  }
  code_.Open("if (" + Join(conditions, " && ") + ")");
  for (const string& line : loads) code_.Line(line);
  code_.Line("#pragma unroll");
  code_.Open(Fill("for (i64 $0 = 0; $0 < $1; ++$0)", {step, to_string(size)}));
  Write(Substitute(packed, moved));
  code_.Close();
  for (const string& line : stores) code_.Line(line);
  code_.Else();
  code_.Line("#pragma unroll 1");
  code_.Open(Fill("for (i64 $0 = 0; $0 < $1 && $0 < $2; ++$0)", {step, to_string(size), left}));
  Write(Substitute(loop.body, moved));
  code_.Close();
  code_.Close();
}

}  // namespace docc
