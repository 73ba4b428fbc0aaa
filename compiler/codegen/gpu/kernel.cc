#include "compiler/codegen/gpu/kernel.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/extremes.h"
#include "compiler/analysis/kernels.h"
#include "compiler/codegen/gpu/kernel_statements.h"
#include "compiler/ir/errors.h"
#include "compiler/runtime/device/abi.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

constexpr int64_t kMaxBytes = int64_t{1} << 44;
// The length assumed for a row whose real length depends on data.
constexpr int kUnknownWidth = kLongestThreadRow + 1;

// A bound in f64 as an index, which is a constant if the bound is.
Expr AsSize(const Expr& bound, int64_t least) {
  if (!IsConst(bound)) return Count(bound, least, kMaxBytes);
  return Index(static_cast<int64_t>(std::clamp<double>(bound->real, least, kMaxBytes)));
}

}  // namespace

DeviceState::DeviceState(const Function& function) {
  Walk(function.body, [&](const Stmt& stmt) {
    if (!As<For>(stmt) || !As<For>(stmt)->IsGrid()) return;
    const Effects effects = Effects::Of(stmt);
    const BufferSet own = Accesses::Of({stmt}).own_memory;
    has_checks |= effects.checks > 0;
    for (const Buffer& written : effects.writes) {
      if (written->IsScalar() && !own.contains(written)) cells.emplace(written, std::ssize(cells));
    }
  });
}

Kernel::Kernel(const Stmt& stmt, const DeviceState& state, Unit& device)
    : stmt_(stmt), state_(state), unit_(device) {
  const For& loop = *As<For>(stmt);
  runs_once_ = AsInt(loop.begin) == 0 && AsInt(loop.end) == 1 && SharedNest(loop).size() == 1;
  if (!runs_once_) totals_ = Reductions(loop);
  unit_.thread_arrays.merge(ThreadArrays({stmt}));
  FindInputs();

  const Extremes extremes({stmt});
  width = Index(0);
  for (const For* shared : LaneLoops({stmt})) {
    const Expr most = extremes.UpperProduct(Lengths(SharedNest(*shared)));
    const Expr count = most ? AsSize(most, 1) : Index(kUnknownWidth);
    if (!Same(width, count)) width = Max(width, count);
  }
  lanes = AsInt(width) == 0 ? 1 : unit_.options.at(stmt->location).gpu_lanes;
  // For rows this long the launch would choose a block for each group anyway. Fixing that at
  // compile time lets the kernel address shared memory directly.
  if (!lanes && width->range.lo >= kShortestBlockRow && !PrefersThreads(loop, unit_.layouts))
    lanes = unit_.options.target.gpu.block_threads;
  Walk(Block{stmt}, [&](const Stmt& inner) {
    const Alloc* alloc = As<Alloc>(inner);
    if (!alloc || !alloc->buffer->rank || unit_.thread_arrays.contains(alloc->buffer)) return;
    const Expr elements = extremes.UpperSize(alloc->shape);
    if (!elements) throw InternalError("no bound for the size of " + alloc->buffer->name);
    const Expr bytes = Mul(AsSize(elements, 0), Index(ByteSize(alloc->buffer->type)));
    group_arrays.emplace_back(alloc->buffer, Mul(CeilDiv(bytes, Index(8)), Index(8)));
  });
}

void Kernel::FindInputs() {
  Effects effects = Effects::Of(stmt_);
  const Accesses inside = Accesses::Of({stmt_});
  for (const Buffer& buffer : effects.mentions) {
    for (int d = 0; d < buffer->rank; ++d) {
      Walk(unit_.layouts.Stride(buffer, d), [&](const Expr& e) {
        if (e->var) effects.vars.insert(e->var);
      });
    }
    if (!inside.own_memory.contains(buffer) && !inside.views.contains(buffer))
      (buffer->rank ? arrays : scalars).insert(buffer);
  }
  std::ranges::set_difference(effects.vars, inside.vars, std::inserter(vars, vars.end()), ById());
}

string Kernel::Cell(const Buffer& scalar) const {
  return Fill("*($0*)&state[DOCC_FIRST_CELL + $1]",
              {ValueType(scalar->type), to_string(state_.cells.at(scalar))});
}

string Kernel::Given(const Buffer& scalar) const {
  const string name = unit_.names(scalar);
  return state_.cells.contains(scalar)
             ? Fill("($0in_cell ? GET($1) : $0given)", {name, Cell(scalar)})
             : name + "given";
}

void Kernel::WriteStart(Code& code) const {
  const ScalarText text(unit_);
  code.Line("SHARED_MEMORY(shared);");
  if (state_.has_checks) {
    code.Line("const i64 failed_serial = FRESH(u64, state[DOCC_FAILED_SERIAL]);");
    code.Line("if (failed_serial && failed_serial != serial) return;");
  }
  code.Line("const int lanes = " +
            (lanes == 1 || lanes == unit_.options.target.gpu.block_threads ? to_string(lanes)
                                                                           : "given_lanes") +
            ";");
  code.Line("const int lane = threadIdx.x & (lanes - 1), groups = blockDim.x / lanes;");
  code.Line("const u64 group = (u64)blockIdx.x * groups + threadIdx.x / lanes;");
  for (const Buffer& scalar : scalars) {
    const auto total = totals_.find(scalar);
    code.Line(text.Declaration(scalar));
    code.Line(Fill(
        "$0 = $1;",
        {unit_.names(scalar),
         total == totals_.end() ? Given(scalar) : text(Identity(total->second, scalar->type))}));
  }
  if (group_arrays.empty()) return;
  std::vector<string> sizes;
  Expr all = Index(0);
  for (const auto& [array, bytes] : group_arrays) {
    sizes.push_back(IsConst(bytes) ? text(bytes) : unit_.names(array) + "bytes");
    all = Add(all, bytes);
  }
  const bool is_shared = lanes == unit_.options.target.gpu.block_threads &&
                         all->range.hi <= unit_.options.target.gpu.shared_bytes;
  code.Line(
      Fill("u8* memory = $0 ? shared + DOCC_SCRATCH_BYTES + threadIdx.x / lanes * ($1)"
           " : workspace + 8UL * $2 * gridDim.x + group * ($1);",
           {is_shared ? "1" : "in_shared", Join(sizes, " + "), to_string(partial_words())}));
  for (size_t k = 0; k < sizes.size(); ++k) {
    const Buffer& array = group_arrays[k].first;
    code.Line(Fill("$0* $1 = ($0*)memory; memory += $2;",
                   {ElementType(array->type), unit_.names(array), sizes[k]}));
  }
}

// Each block stores its partial totals, and the last block to finish combines them in a fixed
// order, so that the result does not depend on scheduling.
void Kernel::WriteTotals(Code& code) const {
  const ScalarText text(unit_);
  auto each_total = [&](auto write) {
    int number = 0;
    for (const auto& [scalar, op] : totals_) {
      const Var x = MakeVar("x", scalar->type), y = MakeVar("y", scalar->type);
      const string type = ValueType(scalar->type);
      const Op plain = op == Op::kSum ? Op::kAdd : op;
      write(scalar,
            std::vector{type, unit_.names(x), unit_.names(y), GroupTotal(op, scalar->type, unit_),
                        Fill("*($0*)(workspace + 8 * ($1 * gridDim.x + block))",
                             {type, to_string(number++)}),
                        text(Identity(plain, scalar->type)), text(Apply(plain, {Ref(x), Ref(y)})),
                        text(Load(scalar)), Given(scalar), Cell(scalar)});
    }
  };
  code.Line("const u64 block = blockIdx.x;");
  each_total([&](const Buffer&, const std::vector<string>& parts) {
    code.Line(Fill("const $0 $1 = $3($7, DOCC_BLOCK, shared);", parts));
    code.Line(Fill("if (threadIdx.x == 0) PUT($4) = $1;", parts));
  });
  code.Line("if (!" + IsLastBlock(unit_) + "(state, shared)) return;");
  each_total([&](const Buffer&, const std::vector<string>& parts) {
    code.Line(Fill("$0 $1 = $5, $2;", parts));
    code.Line(
        Fill("for (u64 block = threadIdx.x; block < gridDim.x; block += DOCC_BLOCK) $2 = FRESH($0, "
             "$4), $1 = $6;",
             parts));
    code.Line(Fill("$2 = $3($1, DOCC_BLOCK, shared);", parts));
    code.Line(Fill("if (threadIdx.x == 0) $1 = $8, PUT($9) = $6;", parts));
  });
}

string Kernel::Text(const string& name) const {
  const Effects effects = Effects::Of(stmt_);
  std::vector<KernelParameter> parameters{{"u64*", "state"},
                                          {"u8*", "workspace"},
                                          {"i64", "serial"},
                                          {"i64", "given_lanes"},
                                          {"i64", "in_shared"}};
  for (const Var& var : vars) parameters.push_back({ValueType(var->type), unit_.names(var)});
  for (const Buffer& scalar : scalars) {
    parameters.push_back({ValueType(scalar->type), unit_.names(scalar) + "given"});
    if (state_.cells.contains(scalar))
      parameters.push_back({"i64", unit_.names(scalar) + "in_cell"});
  }
  // A barrier need not order accesses through a `__restrict__` pointer, so a written array gets one
  // only if each group is a single thread and no other array may alias it.
  for (const Buffer& array : arrays) {
    const bool is_alone = lanes == 1 && std::ranges::none_of(arrays, [&](auto& b) {
                            return b != array && MayAlias(array, b);
                          });
    parameters.push_back(
        {ElementType(array->type) + (is_alone || !effects.MayWrite(array) ? "* __restrict__" : "*"),
         unit_.names(array)});
  }
  for (const auto& [array, bytes] : group_arrays) {
    if (!IsConst(bytes)) parameters.push_back({"i64", unit_.names(array) + "bytes"});
  }

  Code code(1);
  WriteStart(code);
  const std::vector<const For*> nest = SharedNest(*As<For>(stmt_));
  code.Line("const u64 iterations = " + Iterations(nest, unit_) + ";");
  code.Line("u64 iteration = group;");
  if (effects.checks) code.Line("i64 failure[9] = {-1};");
  code.Open("for (; iteration < iterations; iteration += (u64)gridDim.x * groups)");
  WriteCounters(nest, "iteration", unit_, code);
  BufferSet partials;
  for (const auto& [scalar, op] : totals_) partials.insert(scalar);
  KernelStatements(unit_, code, lanes != 1, partials).WriteIteration(*nest.back());
  code.Close();
  if (effects.checks)
    code.Line("failed: if (unlikely(failure[0] >= 0)) " + ReportFailure(unit_) +
              "(state, serial, iteration, iterations, failure);");
  if (!totals_.empty()) WriteTotals(code);
  bool ordered = lanes == 1;
  for (const Buffer& scalar : runs_once_ ? scalars : BufferSet{}) {
    if (!effects.writes.contains(scalar)) continue;
    if (!std::exchange(ordered, true)) code.Line("SYNC(lanes);");
    code.Line(
        Fill("if (lane == 0) PUT($0) = $1;", {Cell(scalar), ScalarText(unit_)(Load(scalar))}));
  }
  return KernelDefinition(name, parameters, code.text());
}

}  // namespace docc
