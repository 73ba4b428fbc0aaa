#include "compiler/ir/builder.h"

#include <pybind11/stl.h>

#include "compiler/analysis/products.h"
#include "compiler/bindings/bindings.h"
#include "compiler/bindings/expressions.h"
#include "compiler/report/example.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/symbolic/simplify.h"
#include "compiler/transforms/closures.h"
#include "compiler/transforms/extract.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

// pybind11 cannot give a vector a class of its own.
struct PyBlock {
  Block block;
};

// A builder that also tries to prove conditions, and may add guards that make them provable.
struct PyBuilder : Builder {
  PyBuilder(std::string name, int64_t budget) : Builder(std::move(name)), budget(budget) {}

  int64_t budget;
  Substitution example;
  VarSet params;
  bool guesses_sizes = false;
};

// If a guard compares a number with an array's extent, and the two are equal in the example call,
// the number is probably that size. Returns their equality, or null. As a further guard, it lets
// loops up to the number fuse with loops over the array.
Expr Tie(const Expr& guard, const Substitution& example) {
  VarSet vars;
  Walk(guard, [&](const Expr& part) {
    if (part->var) vars.insert(part->var);
  });
  if (guard->op == Op::kEq || vars.size() != 2) return nullptr;
  const Var &a = *vars.begin(), &b = *vars.rbegin();
  if (a->type != Type::kIndex || b->type != Type::kIndex || (a->range.lo < 0) == (b->range.lo < 0))
    return nullptr;
  const Expr equal = Eq(Ref(a), Ref(b));
  return IsTrue(Substitute(equal, example)) ? equal : nullptr;
}

void BindStatements(py::class_<PyBuilder>& builder) {
  using B = PyBuilder&;
  using E = const PyExpr&;
  using Buf = const PyBuffer&;
  using List = const py::iterable&;
  builder
      .def("let",
           [](B b, std::string name, E value) {
             if (IsWorthCopying(value.e)) return value;
             const Var var = MakeVar(std::move(name), value.e->type, value.e->range);
             b.Emit(Let{var, value.e});
             return PyExpr{Ref(var)};
           })
      .def("alloc", [](B b, Buf buffer, List shape) { b.Emit(Alloc{buffer.b, ToExprs(shape)}); })
      .def("view",
           [](B b, Buf buffer, Buf base, py::handle offset, List shape, List strides) {
             b.Emit(View{buffer.b, base.b, ToExpr(offset), {ToExprs(shape), ToExprs(strides)}});
           })
      .def("bind", [](B b, Buf slot, Buf base,
                      py::handle offset) { b.Emit(Bind{slot.b, base.b, ToExpr(offset)}); })
      .def(
          "store",
          [](B b, Buf buffer, List indices, py::handle value, std::optional<std::string> reduce) {
            b.Emit(Store{buffer.b, ToExprs(indices), ToExpr(value, buffer.b->type),
                         reduce ? std::optional(ToOp(*reduce)) : std::nullopt});
          },
          py::arg("buffer"), py::arg("indices"), py::arg("value"), py::arg("reduce") = py::none())
      .def("check", [](B b, E condition, int site,
                       List details) { b.Emit(Check{condition.e, site, ToExprs(details)}); })
      .def("host_call",
           [](B b, int site, List inputs, List outputs) {
             b.Emit(HostCall(site, ToBuffers(inputs), ToBuffers(outputs)));
           })
      .def(
          "call_external",
          [](B b, std::string name, List values, List reads, List writes, List results,
             bool opaque) {
            b.Emit(Call{std::move(name), true, ToExprs(values), ToBuffers(reads), ToBuffers(writes),
                        ToBuffers(results), false, opaque});
          },
          py::arg("name"), py::arg("values"), py::arg("reads"), py::arg("writes"),
          py::arg("results") = py::tuple(), py::arg("opaque") = false)
      .def("exit", [](B b, int label) { b.Emit(Exit{label}); })
      .def("open", [](B b, py::handle condition) { b.Open(ToExpr(condition, Type::kBool)); })
      .def("open_loop",
           [](B b, std::string name, E begin, E end) {
             const Expr counter = Ref(MakeCounter(std::move(name), begin.e, end.e));
             b.Open(And(Le(begin.e, counter), Lt(counter, end.e)));
             return PyExpr{counter};
           })
      .def("close", [](B b) { return PyBlock{b.Close()}; })
      .def("splice", [](B b, const PyBlock& body) { b.Splice(body.block); })
      .def(
          "loop",
          [](B b, E counter, E begin, E end, const PyBlock& body, bool is_product, bool tasks,
             bool in_order) {
            if (!counter.e->var)
              throw py::value_error("a loop needs the counter that open_loop gave");
            const For loop{counter.e->var, begin.e, end.e, body.block,
                           CpuSchedule{.parallel = tasks, .fixed = tasks, .in_order = in_order}};
            const std::optional<Contract> product = is_product ? AsContract(loop) : std::nullopt;
            product ? b.Emit(*product) : b.Emit(loop);
          },
          py::arg("counter"), py::arg("begin"), py::arg("end"), py::arg("body"),
          py::arg("is_product"), py::arg("tasks") = false, py::arg("in_order") = false)
      .def("repeat", [](B b, const PyBlock& body) { b.Emit(Repeat{body.block}); })
      .def("scope", [](B b, int label, const PyBlock& body) { b.Emit(Scope{label, body.block}); })
      .def("branch", [](B b, E condition, const PyBlock& then_body, const PyBlock& else_body) {
        b.Emit(If{condition.e, then_body.block, else_body.block});
      });
}

std::vector<Var> ToVars(const py::iterable& formals) {
  std::vector<Var> vars;
  for (const Expr& formal : ToExprs(formals)) {
    if (!formal->var) throw py::value_error("a callee's parameter must be a variable");
    vars.push_back(formal->var);
  }
  return vars;
}

void BindCallees(py::class_<PyBuilder>& builder) {
  using B = PyBuilder&;
  using List = const py::iterable&;
  builder.def("open_callee", &Builder::OpenCallee)
      .def("formal",
           [](B b, std::string name, const std::string& type) {
             const Var formal = MakeVar(std::move(name), ToType(type));
             b.AddFormal(formal);
             return PyExpr{Ref(formal)};
           })
      .def("close_callee",
           [](B b, std::string name, List formals, List results) -> std::optional<Call> {
             std::optional<Callee> callee = AsCallee(b.FillMarks(b.Close()), ToVars(formals),
                                                     ToBuffers(results), b.function());
             if (!callee) return std::nullopt;
             callee->function.name = std::move(name);
             callee->call.callee = b.AddCallee(std::move(callee->function));
             return callee->call;
           })
      .def("declare_recursive",
           [](B b, std::string name) {
             return Call{.callee = b.AddCallee({std::move(name)}), .fails = true, .opaque = true};
           })
      .def("close_recursive",
           [](B b, const Call& call, List formals, List results) {
             Function callee{.name = call.callee,
                             .results = ToBuffers(results),
                             .body = b.FillMarks(b.Close())};
             for (const Var& var : ToVars(formals))
               callee.params.push_back({static_cast<int>(callee.params.size()), var});
             if (!CanBeClosed(callee)) return false;
             b.DefineCallee(std::move(callee));
             return true;
           })
      .def("call", [](B b, Call call, List arguments, List results) {
        const std::vector<Expr> first = ToExprs(arguments);
        call.values.insert(call.values.begin(), first.begin(), first.end());
        call.results = ToBuffers(results);
        b.Emit(std::move(call));
      });
}

}  // namespace

void BindBuilder(py::module_& module) {
  using B = PyBuilder&;
  py::class_<PyBlock>(module, "Block").def(py::init<>()).def("__len__", [](const PyBlock& self) {
    return self.block.size();
  });
  py::class_<Call>(module, "Callee");
  py::class_<Example>(module, "Example");
  py::class_<Builder::Mark>(module, "Mark");
  py::class_<Builder::Checkpoint>(module, "Checkpoint");
  py::class_<PyBuilder> builder(module, "Builder");
  builder.def(py::init<std::string, int64_t>())
      .def_readwrite("guesses_sizes", &PyBuilder::guesses_sizes)
      .def("scalar_param",
           [](B b, int position, std::string name, const std::string& type,
              const py::object& bounds, py::handle example) {
             std::optional<Interval> range;
             if (!bounds.is_none())
               range = {ToWide(bounds[py::int_(0)]), ToWide(bounds[py::int_(1)])};
             const Var var = MakeVar(std::move(name), ToType(type), range);
             b.AddParam({position, var});
             b.params.insert(var);
             if (!example.is_none()) b.example[var] = ToExpr(example, var->type);
             return PyExpr{Ref(var)};
           })
      .def("array_param",
           [](B b, int position, const PyBuffer& buffer, const py::iterable& shape,
              const py::iterable& strides) {
             b.AddParam({position, nullptr, buffer.b, {ToExprs(shape), ToExprs(strides)}});
           })
      .def("result", [](B b, const PyBuffer& buffer) { b.AddResult(buffer.b); })
      .def("guard", [](B b, const PyExpr& condition) { b.AddGuard(condition.e); })
      .def("assume", [](B b, const PyExpr& condition) { b.Assume(condition.e); })
      .def("prove",
           [](B b, const PyExpr& condition) {
             const ProofBudget budget(b.budget);
             return IsConst(condition.e) ? IsTrue(condition.e) : Prove(b.Known(), condition.e);
           })
      .def("speculate",
           [](B b, const PyExpr& condition) {
             if (IsConst(condition.e)) return IsTrue(condition.e);
             const ProofBudget budget(b.budget);
             const auto guards = FindGuards(b.Known(), condition.e, b.example);
             for (const Expr& guard : guards.value_or(std::vector<Expr>{})) {
               b.AddGuard(guard);
               if (const Expr equal = b.guesses_sizes ? Tie(guard, b.example) : nullptr)
                 b.AddGuard(equal);
             }
             return guards.has_value();
           })
      .def("simplify",
           [](B b, const PyExpr& e) {
             const ProofBudget budget(b.budget);
             return PyExpr{Simplify(e.e, b.Known())};
           })
      .def("example", [](B b, const PyExpr& e) { return Constant({Substitute(e.e, b.example)}); })
      .def("examples", [](B b) { return Example{b.example}; })
      .def("stamp", [](B) { return MakeVar("", Type::kBool)->id; })
      .def("predates",
           [](B b, const PyExpr& e, int64_t stamp) {
             return !e.e->reads_memory && !Contains(e.e, [&](const Expr& part) {
               return part->var && part->var->id > stamp && !b.params.contains(part->var);
             });
           })
      .def("in_scope",
           [](B b, const py::iterable& values) {
             VarSet declared = b.Declared();
             std::vector<PyExpr> found;
             for (const Expr& value : ToExprs(values)) {
               if (value->var && declared.erase(value->var)) found.push_back({value});
             }
             return found;
           })
      .def("locate", [](B b, int file, int line) { b.SetLocation({file, line}); })
      .def("new_label", &Builder::NewLabel)
      .def("mark", &Builder::MarkHere)
      .def("enter", &Builder::Enter)
      .def("leave", &Builder::Leave)
      .def("save", &Builder::Save)
      .def("restore", &Builder::Restore)
      .def("finish", [](B b) { return b.Finish(CloseCallees); });
  BindStatements(builder);
  BindCallees(builder);
}

}  // namespace docc::bindings
