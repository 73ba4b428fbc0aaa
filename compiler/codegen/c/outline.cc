#include "compiler/codegen/c/outline.h"

#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/codegen/c/scalar.h"

namespace docc {

using std::string;

Outline::Outline(const string& name, const Stmt& stmt, std::vector<Var> parameters,
                 const BufferSet& own, Unit& unit)
    : name_(unit.names.Fresh(name)), parameters_(std::move(parameters)), unit_(unit) {
  Effects effects = Effects::Of(stmt);
  for (const Buffer& buffer : effects.mentions) {
    auto capture = [&](const Expr& e) {
      if (e->var) effects.vars.insert(e->var);
    };
    for (int d = 0; d < buffer->rank; ++d) Walk(unit.layouts.Stride(buffer, d), capture);
    if (unit.streams.contains(buffer)) Walk(unit.streams.at(buffer), capture);
  }
  for (const Var& var : Accesses::Of({stmt}).vars) effects.vars.erase(var);
  for (const Var& var : parameters_) effects.vars.erase(var);
  Walk(Block{stmt}, [&](const Stmt& inner) {
    if (const Buffer buffer = DeclaredBuffer(inner)) effects.mentions.erase(buffer);
  });
  for (const Var& var : effects.vars) Capture(ValueType(var->type), unit.names(var));
  for (const Buffer& buffer : effects.mentions) {
    const string field = unit.names(buffer);
    if (own.contains(buffer)) continue;
    if (buffer->rank) {
      fields_.push_back({field, ArrayParameter(buffer, effects.mentions, unit), "c->" + field});
      continue;
    }
    Capture(ValueType(buffer->type), field);
    if (unit.compensated.contains(buffer)) Capture(ValueType(buffer->type), field + "low");
  }
}

void Outline::Capture(const string& type, const string& name) {
  fields_.push_back({name, type + " " + name, "c->" + name});
}

void Outline::Replace(const string& name, const string& value) {
  std::ranges::find(fields_, name, &Field::name)->argument = value;
}

string Outline::Each(string Field::* part, const string& before, const string& after) const {
  return Join(std::ssize(fields_), [&](int i) { return before + fields_[i].*part + after; }, "");
}

// The body goes in an inner function that takes the closure's fields as parameters, because C
// compilers honour `restrict` only on parameters.
void Outline::Define(const string& extra, const std::function<void(Code&)>& body) {
  string parameters, arguments;
  for (const Var& var : parameters_) {
    parameters += ", i64 " + unit_.names(var);
    arguments += ", " + unit_.names(var);
  }
  if (!extra.empty()) {
    parameters += ", int " + extra;
    arguments += ", " + extra;
  }
  const string head =
      Fill("DOCC_OUTLINED int $0(docc_context* context, void* closure$1)", {name_, parameters});
  const string declaration = Fill("typedef struct { char unused;$1 } $0closure;\n$2;\n",
                                  {name_, Each(&Field::declaration, " ", ";"), head});
  Code code;
  code.Open(Fill("static int $0body(docc_context* context$1$2)",
                 {name_, parameters, Each(&Field::declaration, ", ")}));
  body(code);
  code.Line("return DOCC_OK;");
  code.Close();
  code.Open(head);
  code.Line(name_ + "closure* c = closure;");
  code.Line(Fill("return $0body(context$1$2);", {name_, arguments, Each(&Field::argument, ", ")}));
  code.Close();
  unit_.functions.emplace_back(declaration, code.text());
}

void Outline::WriteClosure(Code& code) const {
  code.Line(Fill("$0closure closure = {0$1};", {name_, Each(&Field::name, ", ")}));
}

string ArrayParameter(const Buffer& array, const BufferSet& others, Unit& unit) {
  const bool alone =
      !unit.has_opaque_calls && std::ranges::none_of(others, [&](const Buffer& other) {
        return other != array && MayAlias(other, array);
      });
  return ElementType(array->type) + (alone ? "* restrict " : "* ") + unit.names(array);
}

}  // namespace docc
