#include "compiler/codegen/product.h"

#include "compiler/codegen/outline.h"
#include "compiler/codegen/statements.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

// Returns the name of a function that runs the epilogue on a piece of the result.
string WriteEpilogue(const Stmt& nest, const MatrixProduct& product, Unit& unit, MemoryText& memory,
                     Code& code) {
  std::vector<Var> box;
  for (const char* name : {"first_row", "last_row", "first_column", "last_column"})
    box.push_back(MakeVar(name, Type::kIndex));
  auto within_box = [&](const Stmt& stmt) {
    const For& loop = *As<For>(stmt);
    const int side = loop.var == product.row->var ? 0 : 2;
    return WithBounds(stmt, Add(loop.begin, Ref(box[side])), Add(loop.begin, Ref(box[side + 1])));
  };
  const Stmt inner = within_box(WithBody(As<For>(nest)->body[0], product.epilogue));
  const Stmt piece = within_box(WithSchedule(WithBody(nest, {inner}), {}));
  Outline outline("epilogue", piece, box, {}, unit);
  outline.Define("",
                 [&](Code& body) { StatementText(unit, memory, body, false).Write(Block{piece}); });
  outline.WriteClosure(code);
  return outline.name();
}

}  // namespace

void WriteProduct(const Stmt& nest, const MatrixProduct& product, Unit& unit, MemoryText& memory,
                  Code& code) {
  const ScalarText text(unit);
  const For &row = *product.row, &column = *product.column, &inner = *product.inner;
  Substitution first;
  for (const For* loop : {&row, &column, &inner}) first[loop->var] = loop->begin;
  auto matrix = [&](const Expr& load, const For& down, const For& across) {
    const Expr corner = Substitute(load, first);
    return Fill("{(void*)&$0, $1, $2}",
                {text.Element(corner->buffer, corner->args),
                 text(unit.layouts.Step(load->buffer, load->args, down.var)),
                 text(unit.layouts.Step(load->buffer, load->args, across.var))});
  };
  const Expr has_terms = Lt(inner.begin, inner.end);
  const bool does_more = product.clears || !product.epilogue.empty();
  const Expr runs = And(And(Lt(row.begin, row.end), Lt(column.begin, column.end)),
                        Or(Bool(does_more), has_terms));
  code.Open("if (" + text(runs) + ")");
  const string epilogue =
      product.epilogue.empty()
          ? ""
          : ", " + WriteEpilogue(nest, product, unit, memory, code) + ", &closure";
  code.Line(
      "docc_product product = {" +
      Join({text(Length(row)), text(Length(column)), text(Length(inner)),
            Fill("$0 ? $1 : 1", {text(has_terms), text(product.alpha)}),
            matrix(product.a, row, inner), matrix(product.b, inner, column),
            matrix(product.c, row, column), to_string(ByteSize(product.a->type)),
            to_string(unit.options.threads), to_string(product.clears),
            to_string(unit.options.precision.first), to_string(unit.options.precision.second)}) +
      epilogue + "};");
  if (product.scaled == product.a) code.Line("product.scaled = &product.a;");
  if (product.scaled == product.b) code.Line("product.scaled = &product.b;");
  code.Line("if (context->runtime->matmul(context, &product)) " + FailAt(nest->location, unit));
  code.Line("fuel -= 1000;");
  code.Close();
}

}  // namespace docc
