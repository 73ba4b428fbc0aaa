#include "compiler/codegen/c/product.h"

#include "compiler/codegen/c/outline.h"
#include "compiler/codegen/c/statements.h"
#include "compiler/ir/errors.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// Outlines the epilogue, for the library to call on each block of the result. Returns its name.
string WriteEpilogue(const Contract& product, Location location, Unit& unit, MemoryText& memory,
                     Code& code) {
  std::vector<Var> box;
  for (const char* name : {"first_row", "last_row", "first_column", "last_column"})
    box.push_back(MakeVar(name, Type::kIndex));
  auto within_box = [&](bool is_rows, Block body, const CpuSchedule& schedule) {
    const Axis& axis = is_rows ? product.row : product.column;
    const int side = is_rows ? 0 : 2;
    const Axis part{axis.var, Add(axis.begin, Ref(box[side])), Add(axis.begin, Ref(box[side + 1]))};
    return MakeStmt(part.Around(std::move(body), schedule), location);
  };
  const Stmt inner = within_box(product.by_columns, product.epilogue, product.epilogue_schedule);
  const Stmt piece = within_box(!product.by_columns, {inner}, {});
  Outline outline("epilogue", piece, box, {}, unit);
  outline.Define("",
                 [&](Code& body) { StatementText(unit, memory, body, false).Write(Block{piece}); });
  outline.WriteClosure(code);
  return outline.name();
}

}  // namespace

Expr StrideAlong(const Axis& axis, const Expr& matrix, const Unit& unit) {
  const Expr stride = unit.layouts.Step(matrix->buffer, matrix->args, axis.var);
  if (!stride) throw InvalidInput("an operand of a contraction does not move by fixed strides");
  return stride;
}

void WriteProduct(const Contract& product, Location location, Unit& unit, MemoryText& memory,
                  Code& code) {
  if (product.batch) throw InvalidInput("only a GPU takes a batch of products");
  const ScalarText text(unit);
  const Axis &row = product.row, &column = product.column, &inner = product.inner;
  Substitution first;
  for (const Axis& axis : product.Axes()) first[axis.var] = axis.begin;
  auto matrix = [&](const Expr& load, const Axis& down, const Axis& across) {
    const Expr corner = Substitute(load, first);
    return Fill("{(void*)&$0, $1, $2}",
                {text.Element(corner->buffer, corner->args), text(StrideAlong(down, load, unit)),
                 text(StrideAlong(across, load, unit))});
  };
  const Expr has_terms = Lt(inner.begin, inner.end);
  const bool does_more = product.clears || !product.epilogue.empty();
  const Expr runs = And(And(Lt(row.begin, row.end), Lt(column.begin, column.end)),
                        Or(Bool(does_more), has_terms));
  code.Open("if (" + text(runs) + ")");
  const string epilogue =
      product.epilogue.empty()
          ? ""
          : ", " + WriteEpilogue(product, location, unit, memory, code) + ", &closure";
  code.Line(
      "docc_product product = {" +
      Join({text(Length(row)), text(Length(column)), text(Length(inner)),
            Fill("$0 ? $1 : 1", {text(has_terms), text(product.alpha)}),
            matrix(product.a, row, inner), matrix(product.b, inner, column),
            matrix(product.c, row, column), to_string(ByteSize(product.a->type)),
            to_string(unit.options.target.HasThreads()), to_string(product.clears),
            to_string(unit.options.precision.method), to_string(unit.options.precision.count)}) +
      epilogue + "};");
  if (product.scaled == Contract::kA) code.Line("product.scaled = &product.a;");
  if (product.scaled == Contract::kB) code.Line("product.scaled = &product.b;");
  code.Line(Fill("if ($0(context, &product)) $1",
                 {unit.prelude.Service("matmul"), FailAt(location, unit)}));
  code.Line("fuel -= 1000;");
  code.Close();
}

}  // namespace docc
