#include "compiler/codegen/emit.h"

#include <algorithm>
#include <span>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/effects.h"
#include "compiler/codegen/c/outline.h"
#include "compiler/codegen/c/statements.h"
#include "compiler/codegen/gpu/host.h"
#include "compiler/ir/errors.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// Each function goes to the part in which its middle lies, if all were laid end to end.
string InParts(const Unit& unit, const string& entry) {
  size_t total = entry.size(), before = entry.size();
  for (const auto& [declaration, definition] : unit.functions) total += definition.size();
  string declarations, text;
  for (const auto& [declaration, definition] : unit.functions) {
    const size_t percent = 100 * (before + definition.size() / 2) / total;
    declarations += declaration;
    text += Fill("#if DOCC_BUILDS($0)\n$1#endif\n\n", {to_string(percent), definition});
    before += definition.size();
  }
  return declarations + text + "#if DOCC_BUILDS(0)\n" + entry + "#endif\n";
}

// `int name(docc_context* context, docc_word* results, ...)`, with the parameters in this order.
string Head(const Function& function, const std::vector<Param>& params, Unit& unit) {
  BufferSet arrays;
  for (const Param& param : params) {
    if (param.buffer) arrays.insert(param.buffer);
  }
  string head =
      "int " + unit.callees.at(function.name) + "(docc_context* context, docc_word* results";
  for (const Param& param : params) {
    if (param.buffer && param.buffer->address) continue;
    head += ", " + (param.var ? ValueType(param.var->type) + " " + unit.names(param.var)
                              : ArrayParameter(param.buffer, arrays, unit));
  }
  return head + ")";
}

void WriteGuards(const Function& function, Unit& unit, Code& code) {
  const ScalarText text(unit);
  // The intervals of the parameters have been used everywhere, the other guards included.
  for (const Param& param : function.params) {
    if (!param.var || !IsInteger(param.var->type) || param.var->range == FullRange(param.var->type))
      continue;
    const Var& var = param.var;
    code.Line(Fill("if (unlikely($0 < $1 || $0 > $2)) return DOCC_GUARD_FAILED;",
                   {unit.names(var), text(IntConst(var->type, var->range.lo)),
                    text(IntConst(var->type, var->range.hi))}));
  }
  for (const Expr& guard : function.guards) {
    code.Line("if (unlikely(!" + text(guard) + ")) return DOCC_GUARD_FAILED;");
  }
  code.Line("if (unlikely(!context)) return DOCC_OK;");
}

// Returns the definition of the kernels, if the target is a GPU.
string WriteBody(const Function& function, Unit& unit, Code& code, UndoText* undo = nullptr) {
  MemoryText memory(function, unit);
  if (Effects::Of(function.body).vars.contains(function.threads)) {
    const string threads = unit.names(function.threads);
    code.Line(Fill("i64 $0 = $1();", {threads, unit.prelude.Service("team_size")}));
    code.Line(Fill("if ($0 > $1) $0 = $1;", {threads, to_string(kMaxThreads)}));
  }
  for (const Buffer& result : function.results) memory.Declare(Alloc{result}, {}, false, code);
  auto write = [&](StatementText& statements) {
    statements.Write(function.body);
    int position = 0;
    for (const Buffer& result : function.results)
      statements.ToWords(result, "results", position, {});
  };
  if (unit.options.target.IsGpu()) {
    GpuHostText statements(function, unit, memory, code);
    write(statements);
    return statements.Kernels();
  }
  StatementText statements(unit, memory, code);
  statements.undo = undo;
  write(statements);
  return "";
}

// The word after its results says how much fuel it has used, so that a loop of short calls still
// polls. The results lie in the caller's frame, and so tell how deep the stack is.
void DefineCallee(const Function& function, Unit& unit) {
  std::vector<Param> params = function.params;
  std::ranges::sort(params, {}, &Param::position);
  const bool may_recurse = Contains(function.body, IsModuleCall);
  const string head = string("DOCC_OUTLINED ") + (may_recurse ? "" : "__attribute__((noinline)) ") +
                      Head(function, params, unit);
  Code code;
  code.Open(head);
  if (may_recurse) {
    code.Line(Fill(
        "if (unlikely((u64)results < context->stack_limit) && $0(context)) return DOCC_FAILED;",
        {unit.prelude.Service("check_stack")}));
  }
  WriteBody(function, unit, code);
  code.Line(Fill("results[$0].i = DOCC_FUEL - fuel + $1;",
                 {to_string(function.results.size()), to_string(CodeSize(function.body))}));
  code.Line("return DOCC_OK;");
  code.Close();
  unit.functions.emplace_back(head + ";\n", code.text());
}

string EntryText(const Module& module, Unit& unit) {
  const Function& function = module.entry();
  Code code;
  code.Open("static " + Head(function, function.params, unit));
  WriteGuards(function, unit, code);
  UndoText undo(module, unit, code);
  const string kernels = WriteBody(function, unit, code, &undo);
  code.Line("return DOCC_OK;");
  code.Close();
  code.Line("");
  string arguments;
  for (const Param& param : function.params) {
    const string word = "arguments[" + to_string(param.position) + "]";
    arguments +=
        ", " + (param.var ? ScalarText(unit).FromWord(param.var->type, word) : word + ".p");
  }
  const string& linked = unit.options.linked_entry;
  code.Open(Fill("int $0(docc_context* context, const docc_word* arguments, docc_word* results)",
                 {linked.empty() ? "docc_entry" : linked}));
  code.Line(Fill("return $0(context, results$1);", {unit.callees.at(function.name), arguments}));
  code.Close();
  return code.text() + kernels;
}

}  // namespace

string EmitC(const Module& module, const CodegenOptions& options) {
  const std::span callees(module.functions.begin(), module.functions.end() - 1);
  if (options.target.IsGpu() && !callees.empty())
    throw InvalidInput("a module for a GPU must be one function");
  Unit unit(module.entry(), options);
  for (const Function& function : module.functions)
    unit.callees[function.name] = unit.names.Fresh(function.name);
  for (const Function& function : callees) unit.Learn(function);
  for (const Function& function : callees) DefineCallee(function, unit);
  const string entry = EntryText(module, unit);
  return unit.prelude.Text(!options.linked_entry.empty()) + "\n" + InParts(unit, entry);
}

}  // namespace docc
