#include "compiler/codegen/emit.h"

#include "compiler/analysis/effects.h"
#include "compiler/codegen/gpu/host.h"
#include "compiler/codegen/outline.h"
#include "compiler/codegen/statements.h"

namespace docc {
namespace {

// Each function goes to the part in which its middle lies, if all were laid end to end.
std::string InParts(const Unit& unit, const std::string& entry) {
  size_t total = entry.size(), before = entry.size();
  for (const auto& [declaration, definition] : unit.functions) total += definition.size();
  std::string text;
  for (const auto& [declaration, definition] : unit.functions) {
    const size_t percent = 100 * (before + definition.size() / 2) / total;
    text += Fill("$0#if DOCC_BUILDS($1)\n$2#endif\n\n",
                 {declaration, std::to_string(percent), definition});
    before += definition.size();
  }
  return text + "#if DOCC_BUILDS(0)\n" + entry + "#endif\n";
}

}  // namespace

std::string EmitC(const Function& function, const CodegenOptions& options) {
  Unit unit(function, options);
  MemoryText memory(function, unit);
  const ScalarText text(unit);
  const std::string name = unit.names.Fresh(function.name);

  BufferSet arrays;
  for (const Param& param : function.params) {
    if (param.buffer) arrays.insert(param.buffer);
  }
  std::string parameters, arguments;
  for (const Param& param : function.params) {
    const std::string word = "arguments[" + std::to_string(param.position) + "]";
    parameters += ", " + (param.var ? ValueType(param.var->type) + " " + unit.names(param.var)
                                    : ArrayParameter(param.buffer, arrays, unit));
    arguments += ", " + (param.var ? text.FromWord(param.var->type, word) : word + ".p");
  }

  Code code;
  code.Open(Fill("static int $0(docc_context* context, docc_word* results$1)", {name, parameters}));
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
  if (Effects::Of(function.body).vars.contains(function.threads)) {
    code.Line(Fill("i64 $0 = context->runtime->team_size();", {unit.names(function.threads)}));
    code.Line(
        Fill("if ($0 > $1) $0 = $1;", {unit.names(function.threads), std::to_string(kMaxThreads)}));
  }
  for (const Buffer& result : function.results) memory.Declare(Alloc{result}, {}, false, code);
  auto write_body = [&](StatementText& statements) {
    statements.Write(function.body);
    int position = 0;
    for (const Buffer& result : function.results)
      statements.ToWords(result, "results", position, {});
  };
  std::string kernels;
  if (options.launches) {
    GpuHostText statements(function, unit, memory, code);
    write_body(statements);
    kernels = statements.Kernels();
  } else {
    StatementText statements(unit, memory, code);
    write_body(statements);
  }
  code.Line("return DOCC_OK;");
  code.Close();
  code.Line("");
  const bool is_linked = !options.linked_entry.empty();
  code.Open(Fill("int $0(docc_context* context, const docc_word* arguments, docc_word* results)",
                 {is_linked ? options.linked_entry : "docc_entry"}));
  code.Line(Fill("return $0(context, results$1);", {name, arguments}));
  code.Close();
  return unit.prelude.Text(is_linked) + "\n" + InParts(unit, code.text() + kernels);
}

}  // namespace docc
