#include "compiler/codegen/gpu/host.h"

#include <algorithm>

#include "compiler/analysis/kernels.h"
#include "compiler/codegen/c/probes.h"
#include "compiler/codegen/c/product.h"
#include "compiler/codegen/gpu/kernel_statements.h"
#include "compiler/codegen/gpu/product_kernel.h"
#include "compiler/ir/effects.h"
#include "compiler/ir/errors.h"
#include "compiler/runtime/device/abi.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// The estimated cost of a launch in cycles, which counts towards the next poll for interrupts.
constexpr int kLaunchFuel = 20000;

CodegenOptions ForDevice(CodegenOptions options) {
  options.on_device = true;
  return options;
}

// A C string with a line for each of the text's.
string Quoted(const string& text) {
  string quoted = "\"";
  for (const char c : text)
    quoted += c == '\n' ? "\\n\"\n\"" : c == '"' || c == '\\' ? string{'\\', c} : string{c};
  return quoted + "\"";
}

}  // namespace

GpuHostText::GpuHostText(const Function& function, Unit& unit, MemoryText& memory, Code& code)
    : StatementText(unit, memory, code),
      name_(function.name),
      state_(function),
      device_(function, ForDevice(unit.options)) {
  unit.prelude.Define("docc_gpu", [] { return AsLines(kDoccGpuAbiText); });
  for (const auto& [scalar, cell] : state_.cells) code.Line("int " + Flag(scalar) + " = 0;");
}

string GpuHostText::Kernels() const {
  return "const char docc_kernels[] =\n" +
         Quoted(DeviceFile(device_.prelude.definitions() + "\n" + kernels_)) + ";\n";
}

string GpuHostText::Flag(const Buffer& scalar) { return unit_.names(scalar) + "in_cell"; }

void GpuHostText::CallGpu(const string& service, const string& arguments, Location location) {
  code_.Line(
      Fill("if (context->gpu->$0(context$1)) $2", {service, arguments, FailAt(location, unit_)}));
}

void GpuHostText::NoteHostWork(Location location) {
  code_.Line(Fill("context->gpu->note_host_work(context, $0, $1);",
                  {to_string(location.file), to_string(location.line)}));
}

void GpuHostText::Fetch(const Buffer& scalar, Location location) {
  if (!state_.cells.contains(scalar)) return;
  const string name = unit_.names(scalar);
  code_.Open("if (" + Flag(scalar) + ")");
  CallGpu("fetch", Fill(", $0, &$1, sizeof $1", {to_string(state_.cells.at(scalar)), name}),
          location);
  code_.Line(Flag(scalar) +
             (unit_.compensated.contains(scalar) ? " = " + name + "low = 0;" : " = 0;"));
  code_.Close();
}

Expr GpuHostText::Fetched(const Expr& given, Location location) {
  return Rewrite(given, [&](const Expr& e) {
    if (!e->buffer) return e;
    if (e->buffer->IsScalar()) return Fetch(e->buffer, location), e;
    const Var value = MakeVar(e->buffer->name, e->type == Type::kBool ? Type::kU8 : e->type);
    code_.Line(Fill("$0 $1 = 0;", {ValueType(value->type), unit_.names(value)}));
    CallGpu(
        "read",
        Fill(", $0, &$1, &$2, sizeof $2",
             {memory_.Owner(e->buffer), plain_.Element(e->buffer, e->args), unit_.names(value)}),
        location);
    return Cast(e->type, Ref(value));
  });
}

void GpuHostText::Write(const Stmt& stmt) {
  if (on_host_) return StatementText::Write(stmt);
  if (IsLaunch(stmt)) {
    Count(stmt);
    As<For>(stmt) ? WriteLaunch(stmt) : WriteProducts(*As<Contract>(stmt), stmt->location);
    return Poll(to_string(kLaunchFuel), stmt->location);
  }
  const Store* store = As<Store>(stmt);
  const bool is_loop = As<For>(stmt) || As<Repeat>(stmt);
  if ((store && store->buffer->rank) ||
      (is_loop && !HasLaunch({stmt}) && !Effects::Of(stmt).opaque))
    return WriteOnHost(stmt);
  if (const Alloc* alloc = As<Alloc>(stmt); alloc && alloc->buffer->rank)
    return Hold(alloc->buffer, memory_.DeclareForGpu(*alloc, stmt->location, code_));

  const Stmt fetched = MapExprs(stmt, [&](const Expr& e) { return Fetched(e, stmt->location); });
  if (store && store->reduce) Fetch(store->buffer, stmt->location);
  in_runtime_call_ = As<Call>(stmt) && !HostSite(stmt);
  StatementText::Write(fetched);
  in_runtime_call_ = false;
  std::vector<Buffer> written = EffectsOf(stmt).writes;
  written.push_back(DeclaredBuffer(stmt));
  for (const Buffer& scalar : written) {
    if (scalar && state_.cells.contains(scalar)) code_.Line(Flag(scalar) + " = 0;");
  }
}

void GpuHostText::ToWords(const Buffer& buffer, const string& words, int& position,
                          Location location) {
  const string slot =
      Fill(", $0 + $1, $2", {words, to_string(position), to_string(words == "results")});
  Fetch(buffer, location);
  StatementText::ToWords(buffer, words, position, location);
  if (buffer->is_slot && !in_runtime_call_) CallGpu("give", slot, location);
}

void GpuHostText::BeforeExternal(const Call& call, Location location) {
  if (!call.opaque) throw InvalidInput("on a GPU target, an external call must be opaque");
  if (in_runtime_call_) return;
  NoteHostWork(location);
  CallGpu("publish", "", location);
}

void GpuHostText::Place(const BufferSet& arrays, const Stmt& user, bool on_device) {
  if (arrays.empty()) return;
  const Effects effects = Effects::Of(user);
  std::vector<string> operands;
  for (const Buffer& array : arrays) {
    Expr filled = Index(0);
    if (on_device && std::ranges::count(As<For>(user)->gpu()->fills, array)) {
      filled = Index(ByteSize(array->type));
      for (const Expr& extent : unit_.layouts.Of(array).shape) filled = Mul(filled, extent);
    }
    // A write through an aliasing operand need not count here: that operand has its own write flag.
    bool writes = effects.writes.contains(array);
    for (const Buffer& view : Accesses::Of({user}).views)
      writes |= effects.writes.contains(view) && MayAlias(view, array);
    operands.push_back(Fill("{$0, $1, $2, $3}",
                            {memory_.Owner(array), unit_.names(array),
                             writes ? "DOCC_READS | DOCC_WRITES" : "DOCC_READS", plain_(filled)}));
  }
  code_.Line("docc_operand placed[] = {" + Join(operands) + "};");
  CallGpu("place", Fill(", placed, $0, $1", {to_string(arrays.size()), to_string(on_device)}),
          user->location);
}

void GpuHostText::OpenOnHost(const Stmt& stmt, const BufferSet& arrays, const BufferSet& scalars) {
  for (const Buffer& scalar : scalars) Fetch(scalar, stmt->location);
  code_.Open();
  Place(arrays, stmt, false);
  int k = 0;
  for (const Buffer& array : arrays)
    code_.Line(Fill("$0* $1 = placed[$2].address;",
                    {ElementType(array->type), unit_.names(array), to_string(k++)}));
}

void GpuHostText::Capture(const Stmt& region, bool is_end) {
  const Surroundings around = Surroundings::Of(region, unit_.layouts);
  // What a slot refers to may be on either side.
  if (!around.slots.empty()) return;
  if (on_host_) return StatementText::Capture(region, is_end);
  OpenOnHost(region, around.arrays, around.scalars);
  StatementText::Capture(region, is_end);
  code_.Close();
}

void GpuHostText::WriteOnHost(const Stmt& stmt) {
  const Surroundings around = Surroundings::Of(stmt, unit_.layouts);
  if (!around.arrays.empty()) NoteHostWork(stmt->location);
  OpenOnHost(stmt, around.arrays, around.scalars);
  on_host_ = true;
  Write(stmt);
  on_host_ = false;
  code_.Close();
}

void GpuHostText::WriteLaunch(const Stmt& stmt) {
  const For& loop = *As<For>(stmt);
  const Effects effects = Effects::Of(stmt);
  const Kernel kernel(stmt, state_, device_);
  const string name =
      device_.names.Fresh(name_ + "_line" + to_string(stmt->location.line) + "_kernel");
  kernels_ += kernel.Text(name);

  code_.Open();
  code_.Line("u64 iterations = " + Iterations(SharedNest(loop), unit_) + ";");
  code_.Open("if (iterations)");
  Place(kernel.arrays, stmt, true);
  std::vector<KernelParameter> arguments;
  for (const Var& var : kernel.vars) arguments.push_back({ValueType(var->type), unit_.names(var)});
  for (const Buffer& scalar : kernel.scalars) {
    arguments.push_back({ValueType(scalar->type), plain_(Load(scalar))});
    if (state_.cells.contains(scalar)) arguments.push_back({"i64", Flag(scalar)});
  }
  for (size_t k = 0; k < kernel.arrays.size(); ++k)
    arguments.push_back({"void*", "placed[" + to_string(k) + "].address"});
  Expr group_bytes = Index(0);
  for (const auto& [array, bytes] : kernel.group_arrays) {
    if (!IsConst(bytes)) arguments.push_back({"i64", plain_(bytes)});
    group_bytes = Add(group_bytes, bytes);
  }
  code_.Line("docc_word words[" + to_string(arguments.size() + 1) + "];");
  for (size_t k = 0; k < arguments.size(); ++k)
    code_.Line(
        Fill("*($0*)&words[$1] = $2;", {arguments[k].type, to_string(k), arguments[k].name}));
  const bool uses_state = state_.has_checks || !state_.cells.empty();
  code_.Line("docc_launch launch = {" +
             Join({Quoted(name), "iterations", plain_(kernel.width), plain_(group_bytes),
                   to_string(kernel.lanes), to_string(PrefersThreads(loop, unit_.layouts)),
                   to_string(kernel.partial_words()),
                   to_string(uses_state ? DOCC_FIRST_CELL + state_.cells.size() : 0),
                   to_string(effects.checks > 0), to_string(arguments.size()), "words"}) +
             "};");
  CallGpu("launch", ", &launch", stmt->location);
  for (const Buffer& scalar : kernel.scalars) {
    if (effects.writes.contains(scalar)) code_.Line(Flag(scalar) + " = 1;");
  }
  code_.Close();
  code_.Close();
}

void GpuHostText::WriteProducts(const Contract& product, Location location) {
  if (!product.epilogue.empty()) throw InvalidInput("on a GPU, a product has no epilogue");
  using MaybeAxis = const std::optional<Axis>&;
  MaybeAxis batch = product.batch;
  Substitution first;
  for (const Axis& axis : product.Axes()) first[axis.var] = axis.begin;
  auto length = [&](MaybeAxis axis) { return axis ? Max(Length(*axis), Index(0)) : Index(1); };
  auto matrices = [&](const Expr& load, const Axis& down, const Axis& across) {
    auto stride = [&](MaybeAxis axis) {
      return axis ? plain_(StrideAlong(*axis, load, unit_)) : "0";
    };
    return "{" +
           Join({memory_.Owner(load->buffer),
                 "&" + plain_.Element(load->buffer, Substitute(load, first)->args), stride(batch),
                 stride(down), stride(across)}) +
           "}";
  };
  auto runs = [&](MaybeAxis axis) { return Lt(Index(0), length(axis)); };
  code_.Open("if (" +
             plain_(And(And(runs(batch), And(runs(product.row), runs(product.column))),
                        Or(Bool(product.clears), runs(product.inner)))) +
             ")");
  const Expr alpha =
      Select(runs(product.inner), Fetched(product.alpha, location), Number(product.alpha->type, 1));
  code_.Line(
      "docc_products products = {" +
      Join({Quoted(ProductKernel(product.a->type, device_)), plain_(length(batch)),
            plain_(length(product.row)), plain_(length(product.column)),
            plain_(length(product.inner)), plain_(alpha),
            matrices(product.a, product.row, product.inner),
            matrices(product.b, product.inner, product.column),
            matrices(product.c, product.row, product.column), to_string(ByteSize(product.a->type)),
            to_string(product.clears), to_string(unit_.options.at(location).gpu_library),
            to_string(unit_.options.precision.method), to_string(unit_.options.precision.count)}) +
      "};");
  CallGpu("multiply", ", &products", location);
  code_.Close();
}

}  // namespace docc
