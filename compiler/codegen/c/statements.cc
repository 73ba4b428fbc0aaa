#include "compiler/codegen/c/statements.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/lanes.h"
#include "compiler/codegen/c/failure_tests.h"
#include "compiler/codegen/c/parallel_loop.h"
#include "compiler/codegen/c/probes.h"
#include "compiler/codegen/c/product.h"
#include "compiler/codegen/c/vector_loop.h"
#include "compiler/ir/errors.h"

namespace docc {

using std::string;
using std::to_string;

constexpr int kVectorsWorthAligning = 24;
constexpr int kExternalFuel = 200;

namespace {

// A row of bytes is often shorter than a vector, so its loop goes on with vectors of this many.
constexpr int kLanesForShortRows = 16;

// A scalar loop that only moves an element spends most of its instructions on counting.
bool IsMostlyOverhead(const For& loop) {
  constexpr int kTinyBody = 6;
  return !loop.cpu().in_order && CodeSize(loop.body) <= kTinyBody && Cost(loop.body) <= kTinyBody &&
         std::ranges::all_of(loop.body, [](const Stmt& s) { return As<Let>(s) || As<Store>(s); });
}

}  // namespace

// `fuel` counts cycles down to the next poll, at which the runtime looks for an interrupt.
StatementText::StatementText(Unit& unit, MemoryText& memory, Code& code, bool counts)
    : unit_(unit),
      memory_(memory),
      code_(code),
      plain_(unit),
      counts_(counts && unit.options.probes.clocks) {
  code_.Line("i64 fuel = DOCC_FUEL;");
}

void StatementText::Poll(const string& work, Location location) {
  code_.Open(Fill("if (unlikely((fuel -= $0) < 0))", {work}));
  code_.Line("fuel = DOCC_FUEL;");
  code_.Line(Fill("if ($0(context)) $1", {unit_.prelude.Service("poll"), FailAt(location, unit_)}));
  code_.Close();
}

void StatementText::Count(const Stmt& stmt) {
  if (counts_) WriteCount(Arithmetic({stmt}), unit_, code_);
}

bool StatementText::IsTimed(const Stmt& stmt) const {
  const Probes::Clocks clocks = unit_.options.probes.clocks;
  return clocks == Probes::kAll || (clocks == Probes::kScheduled && IsOptimized(stmt));
}

void StatementText::Capture(const Stmt& region, bool is_end) {
  WriteCapture(region, is_end, unit_, code_);
}

void StatementText::BeginRegion(const Stmt& stmt) {
  if (region_ || loop_depth_ || !unit_.regions.contains(stmt)) return;
  region_ = stmt;
  region_scopes_ = scopes_.size();
  if (unit_.options.probes.captures && !HostSite(stmt)) Capture(stmt, false);
  if (IsTimed(stmt)) WriteClock(stmt, false, unit_, code_);
}

// Freeing memory counts towards a region's time, unless a capture still has to read that memory.
void StatementText::EndRegion(const Stmt& stmt, const std::function<void()>& release) {
  if (stmt != region_) return release();
  const bool captures = unit_.options.probes.captures && !HostSite(stmt);
  if (!captures) release();
  if (IsTimed(stmt)) WriteClock(stmt, true, unit_, code_);
  if (captures) Capture(stmt, true), release();
}

// Each array is released right after the last statement that uses it.
void StatementText::Write(const Block& block) {
  std::map<Buffer, size_t, ById> last_use;
  if (std::ranges::any_of(block, [](const Stmt& s) {
        return DeclaredBuffer(s) && !DeclaredBuffer(s)->IsScalar();
      })) {
    for (size_t k = 0; k < block.size(); ++k) {
      for (const Buffer& buffer : Effects::Of(block[k]).mentions)
        last_use[memory_.Holder(buffer)] = k;
    }
  }
  const size_t outer = held_.size();
  BufferSet unused;  // Heap arrays that nothing has touched yet.
  for (size_t k = 0, counted = 0; k < block.size(); ++k) {
    // Count the operations of each straight-line run of statements at once.
    if (counts_ && k == counted) {
      while (counted < block.size() && !Effects::Of(block[counted++]).exits) {
      }
      const Block run(block.begin() + k, block.begin() + counted);
      WriteCount(Number(Type::kF64, OwnArithmetic(run)), unit_, code_);
    }
    WriteLineMark(block[k]->location, unit_, code_);
    BeginRegion(block[k]);
    if (undo) undo->Announce(block[k], *scalar_);
    const string discards = unused.empty() ? "" : memory_.Discard(block[k], unused);
    if (!discards.empty()) code_.Open("if (!(" + discards + "))");
    const size_t before = held_.size();
    Write(block[k]);
    if (!discards.empty()) code_.Close();
    std::erase_if(unused, [&](const Buffer& array) { return Mentions(block[k], array); });
    if (As<Alloc>(block[k]) && held_.size() > before && !loop_depth_)
      unused.insert(held_.back().buffer);
    EndRegion(block[k], [&] {
      for (size_t h = held_.size(); h-- > outer;) {
        if (last_use[held_[h].buffer] > k) continue;
        code_.Line(held_[h].release);
        held_.erase(held_.begin() + h);
      }
    });
    if (block[k] == region_) region_ = nullptr;
  }
}

void StatementText::Write(const Stmt& stmt) {
  const ScalarText& text = *scalar_;
  if (const Let* let = As<Let>(stmt)) {
    code_.Line(
        Fill("$0 $1 = $2;", {ValueType(let->var->type), unit_.names(let->var), text(let->value)}));
  } else if (const Buffer buffer = DeclaredBuffer(stmt)) {
    const string release =
        As<View>(stmt) ? memory_.Declare(*As<View>(stmt), code_)
                       : memory_.Declare(*As<Alloc>(stmt), stmt->location, loop_depth_ > 0, code_);
    if (!release.empty()) Hold(buffer, release);
  } else if (const Bind* bind = As<Bind>(stmt)) {
    memory_.Write(*bind, code_);
  } else if (const Store* store = As<Store>(stmt)) {
    code_.Line(text.Statement(*store));
  } else if (As<For>(stmt)) {
    WriteLoop(stmt);
  } else if (const Repeat* loop = As<Repeat>(stmt)) {
    code_.Open("for (;;)");
    Poll(to_string(CodeSize(loop->body) + 1), stmt->location);
    ++loop_depth_;
    Write(loop->body);
    --loop_depth_;
    code_.Close();
  } else if (const If* branch = As<If>(stmt)) {
    code_.Open("if (" + text(branch->condition) + ")");
    Write(branch->then_body);
    if (!branch->else_body.empty()) code_.Else();
    Write(branch->else_body);
    code_.Close();
  } else if (const Scope* scope = As<Scope>(stmt)) {
    scopes_.push_back({scope->label, unit_.names.Fresh("done"), held_.size()});
    code_.Open();
    Write(scope->body);
    code_.Close();
    code_.Line(scopes_.back().c_label + ":;");
    scopes_.pop_back();
  } else if (const Exit* exit = As<Exit>(stmt)) {
    Write(*exit);
  } else if (const Check* check = As<Check>(stmt)) {
    Write(*check, stmt->location);
  } else if (const Call* call = As<Call>(stmt)) {
    call->is_external ? WriteExternal(*call, stmt->location) : Write(*call, stmt->location);
  } else {
    Count(stmt);
    WriteProduct(std::get<Contract>(stmt->kind), stmt->location, unit_, memory_, code_);
  }
}

void StatementText::Write(const Exit& exit) {
  const OpenScope& scope = *std::ranges::find(scopes_, exit.label, &OpenScope::label);
  auto release = [&] {
    for (size_t h = scope.held; h < held_.size(); ++h) code_.Line(held_[h].release);
  };
  const size_t depth = &scope - scopes_.data();
  const bool leaves_region = region_ && depth < region_scopes_;
  if (leaves_region) {
    EndRegion(region_, release);
  } else {
    release();
  }
  code_.Line("goto " + scope.c_label + ";");
}

// The runtime frees what a failed call holds.
void StatementText::Write(const Check& check, Location location) {
  code_.Open("if (" + FailureTest(check.condition, *scalar_, unit_) + ")");
  code_.Line("context->site = " + to_string(check.site) + ";");
  for (size_t i = 0; i < check.details.size(); ++i) {
    code_.Line(Fill("context->details[$0] = $1;", {to_string(i), (*scalar_)(check.details[i])}));
  }
  code_.Line(FailAt(location, unit_));
  code_.Close();
}

void StatementText::ToWords(const Buffer& buffer, const string& words, int& position, Location) {
  memory_.ToWords(buffer, words, position, code_);
}

void StatementText::Write(const Call& call, Location location) {
  string arguments;
  for (const Expr& value : call.values) arguments += ", " + (*scalar_)(value);
  for (const auto* arrays : {&call.reads, &call.writes}) {
    for (const Buffer& array : *arrays)
      arguments += array->address ? "" : ", " + unit_.names(array);
  }
  code_.Open();
  code_.Line(Fill("docc_word outputs[$0];", {to_string(call.results.size() + 1)}));
  // A failed check has recorded its own line, and the call's is added to it. Any other failure
  // belongs to the call.
  const string passed_on =
      Fill("return context->caller_file = $0, context->caller_line = $1, DOCC_FAILED;",
           {to_string(location.file), to_string(location.line)});
  code_.Line(Fill("if (unlikely($0(context, outputs$1))) $2",
                  {unit_.callees.at(call.callee), arguments,
                   call.fails ? passed_on : FailAt(location, unit_)}));
  TakeResults(call);
  // After its results, the callee says how much fuel it has used.
  Poll(Fill("outputs[$0].i", {to_string(call.results.size())}), location);
  code_.Close();
}

void StatementText::WriteExternal(const Call& call, Location location) {
  auto passed = [](const std::vector<Buffer>& buffers) {
    return std::ranges::count_if(buffers, [](const Buffer& b) { return !b->address; });
  };
  const size_t count = call.values.size() + passed(call.reads) + passed(call.writes);
  // An external that may run long polls by itself, as the host does. Many short calls add up here.
  // After the call, an interrupt could find a list whose new items have not been written yet.
  if (!call.opaque) {
    const string work = to_string(kExternalFuel);
    polls_rarely_ ? Poll(work, location) : code_.Line("fuel -= " + work + ";");
  }
  code_.Open();
  // A slot takes two words.
  code_.Line(Fill("docc_word inputs[$0], outputs[$1];",
                  {to_string(2 * count + 1), to_string(2 * call.results.size() + 1)}));
  int position = 0;
  for (const Expr& value : call.values) memory_.ToWord(value, "inputs", position, code_);
  for (const auto* buffers : {&call.reads, &call.writes}) {
    for (const Buffer& buffer : *buffers) ToWords(buffer, "inputs", position, location);
  }
  BeforeExternal(call, location);
  code_.Line(Fill("if ($0(context, inputs, outputs)) $1",
                  {unit_.prelude.External(call.callee), FailAt(location, unit_)}));
  TakeResults(call);
  code_.Close();
}

void StatementText::TakeResults(const Call& call) {
  int position = 0;
  for (const Buffer& result : call.results) memory_.FromWords(result, "outputs", position, code_);
}

void StatementText::WriteLoop(const Stmt& stmt) {
  const For& loop = *As<For>(stmt);
  if (loop.cpu().parallel || loop.cpu().parallel_inner) {
    return WriteParallelLoop(stmt, unit_, memory_, code_);
  }
  const bool counts = counts_, is_plain = !HasLoop(loop.body) && !Effects::Of(stmt).exits;
  if (is_plain) Count(stmt);
  counts_ &= !is_plain;
  const string begin = unit_.names.Fresh("begin"), end = unit_.names.Fresh("end");
  code_.Line(Fill("i64 $0 = $1, $2 = $3;", {begin, plain_(loop.begin), end, plain_(loop.end)}));
  code_.Open(Fill("if ($0 < $1)", {begin, end}));
  const string cost = to_string(1 + CodeSize(loop.body) / loop.cpu().lanes);
  if (HasLoop(loop.body)) {
    WriteIterations(loop, begin, end, stmt->location, true);
  } else if (loop_depth_ ? EndsSoon(loop) : MaxLength(loop) <= kStretch) {
    code_.Line(Fill("fuel -= ($1 - $0) * $2;", {begin, end, cost}));
    WriteIterations(loop, begin, end, stmt->location, false);
  } else {
    const string stop = unit_.names.Fresh("stop");
    code_.Open(Fill("for (i64 $2; $0 < $1; $0 = $2)", {begin, end, stop}));
    code_.Line(
        Fill("$2 = (u64)($1 - $0) < $3 ? $1 : $0 + $3;", {begin, end, stop, to_string(kStretch)}));
    Poll(Fill("($1 - $0) * $2", {begin, stop, cost}), stmt->location);
    WriteIterations(loop, begin, stop, stmt->location, false);
    code_.Close();
  }
  // Non-temporal stores need a fence before other threads can rely on seeing them.
  for (const Buffer& array : loop_depth_ ? BufferSet{} : Effects::Of(stmt).writes) {
    if (unit_.streams.contains(array) && !unit_.isa.stream_fence.empty())
      code_.Line("if (" + plain_(unit_.streams.at(array)) + ") " + string(unit_.isa.stream_fence));
  }
  code_.Close();
  counts_ = counts;
}

void StatementText::WriteIterations(const For& loop, const string& begin, const string& end,
                                    Location location, bool polls) {
  const string counter = unit_.names(loop.var);
  code_.Line(Fill("i64 $0 = $1;", {counter, begin}));
  WriteLongFill(loop, end, unit_, code_);
  const std::optional<string> head = StepsToAlignment(loop, unit_);
  if (!head) return WriteUpTo(loop, end, location, polls);
  // The same code runs twice: up to the first aligned store, and then for the rest.
  const string stop = unit_.names.Fresh("stop");
  code_.Open(
      Fill("for (i64 $0 = $2 - $1 < $4 ? $2 : $1 + $3; $1 < $2; $1 = $0, $0 = $2)",
           {stop, counter, end, *head, to_string(kVectorsWorthAligning * loop.cpu().lanes)}));
  WriteUpTo(loop, stop, location, polls);
  code_.Close();
}

void StatementText::WriteUpTo(const For& loop, const string& end, Location location, bool polls) {
  const string counter = unit_.names(loop.var);
  Simd simd(unit_, loop.cpu().lanes);
  const ScalarText like_vectors(unit_, [&](const Expr& e, const std::vector<string>& operands) {
    // Loop-invariant values use the scalar function, as they do in the vector steps.
    return Lanes(loop, unit_.layouts).Varies(e) ? simd.LibraryFunctionOnScalars(e, operands)
                                                : std::nullopt;
  });
  const ScalarText* const outer = scalar_;
  if (loop.cpu().lanes > 1) {
    auto poll = [&](const string& work) { Poll(work, location); };
    if (WriteVectorSteps(loop, end, simd, unit_, code_, poll)) return;
    if (loop_depth_ && loop.cpu().lanes > kLanesForShortRows && !HasLoop(loop.body) &&
        Cost(loop.body) <= kCostlyBody && !Lanes(loop, unit_.layouts).Gathers()) {
      For narrow = loop;
      narrow.schedule = CpuSchedule{.lanes = kLanesForShortRows};
      Simd narrow_simd(unit_, kLanesForShortRows);
      WriteVectorSteps(narrow, end, narrow_simd, unit_, code_, poll);
    }
    scalar_ = &like_vectors;
    code_.Line("#pragma GCC unroll 1");
  } else if (IsMostlyOverhead(loop)) {
    code_.Line("#pragma GCC unroll 4");
  }
  code_.Open(Fill("for (; $0 < $1; ++$0)", {counter, end}));
  if (polls) Poll("8", location);
  ++loop_depth_;
  polls_rarely_ = !polls;
  Write(loop.body);
  polls_rarely_ = false;
  --loop_depth_;
  code_.Close();
  scalar_ = outer;
}

}  // namespace docc
