#include "compiler/codegen/c/probes.h"

#include "compiler/codegen/c/memory.h"

namespace docc {

using std::string;
using std::to_string;

void WriteClock(const Stmt& region, bool is_end, Unit& unit, Code& code) {
  if (is_end) {
    return code.Line(Fill("if ($0(context)) $1",
                          {unit.prelude.Service("end_region"), FailAt(region->location, unit)}));
  }
  code.Line(Fill("$0(context, $1, $2);",
                 {unit.prelude.Service("begin_region"), to_string(unit.regions.at(region)),
                  ScalarText(unit)(Footprint(region, unit.layouts))}));
}

void WriteCapture(const Stmt& region, bool is_end, Unit& unit, Code& code) {
  const Surroundings around = Surroundings::Of(region, unit.layouts);
  const ScalarText text(unit);
  std::vector<string> words;
  auto add_value = [&](const Expr& e) {
    words.push_back(IsFloat(e->type) ? "{.f = " + text(Cast(Type::kF64, e)) + "}"
                                     : "{.i = " + text(Cast(Type::kI64, e)) + "}");
  };
  auto add_address = [&](const string& name) { words.push_back("{.p = " + name + "}"); };
  for (const Var& var : around.vars) add_value(Ref(var));
  for (const Buffer& scalar : around.scalars) add_value(Load(scalar));
  for (const Buffer& array : around.arrays) {
    add_address(unit.names(array));
    for (const Expr& extent : unit.layouts.Of(array).shape) add_value(extent);
    for (int d = 0; d < array->rank; ++d) add_value(unit.layouts.Stride(array, d));
  }
  for (const Buffer& slot : around.slots) {
    add_address(unit.names(slot) + "owner");
    add_address(unit.names(slot));
  }
  words.push_back("{0}");
  code.Line(Fill("if ($4(context, $0, $1, (docc_word[]){$2})) $3",
                 {to_string(unit.regions.at(region)), to_string(is_end), Join(words),
                  FailAt(region->location, unit), unit.prelude.Service("capture")}));
}

void WriteCount(const Expr& operations, Unit& unit, Code& code) {
  if (IsConst(operations) && operations->real == 0) return;
  code.Line("context->operations += (i64)" + ScalarText(unit)(operations) + ";");
}

void WriteLineMark(Location location, const Unit& unit, Code& code) {
  if (unit.options.probes.lines && location.line)
    code.Line(Fill("//@$0:$1", {to_string(location.file), to_string(location.line)}));
}

}  // namespace docc
