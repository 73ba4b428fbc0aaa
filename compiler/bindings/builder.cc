#include "compiler/ir/builder.h"

#include <pybind11/stl.h>

#include "compiler/bindings/bindings.h"
#include "compiler/ir/printer.h"
#include "compiler/report/example.h"
#include "compiler/symbolic/linear.h"
#include "compiler/symbolic/prover.h"
#include "compiler/symbolic/simplify.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

// pybind11 cannot hold pointers to const, or give a vector a class of its own.
struct PyExpr {
  Expr e;
};
struct PyBuffer {
  Buffer b;
};
struct PyBlock {
  Block block;
};

// A builder that also answers questions, and may settle them by adding guards.
struct PyBuilder : Builder {
  PyBuilder(std::string name, int64_t budget) : Builder(std::move(name)), budget(budget) {}

  int64_t budget;
  Substitution example;
  VarSet params;
  bool guesses_sizes = false;
};

// A guard that compares a number with an extent, which the example has equal, suggests that the
// number is the array's size. Knowing that lets loops over the one fuse with loops over the other.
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

Type ToType(const std::string& name) {
  if (const auto type = TypeNamed(name)) return *type;
  throw py::value_error("unknown IR type '" + name + "'");
}

Op ToOp(const std::string& name) {
  if (const auto op = OpNamed(name)) return *op;
  throw py::value_error("unknown IR operation '" + name + "'");
}

Wide ToWide(py::handle number) {
  const py::int_ value = py::reinterpret_borrow<py::object>(number);
  if (value < py::int_(0)) return value.cast<int64_t>();
  return value.cast<uint64_t>();
}

py::object FromWide(Wide value) {
  return value < 0 ? py::int_(static_cast<int64_t>(value)) : py::int_(static_cast<uint64_t>(value));
}

// A Python number becomes a constant of `type`.
Expr ToExpr(py::handle value, Type type = Type::kIndex) {
  if (py::isinstance<PyExpr>(value)) return value.cast<const PyExpr&>().e;
  if (IsFloat(type)) return FloatConst(type, value.cast<double>());
  if (!PyIndex_Check(value.ptr())) throw py::type_error("expected an expression or an integer");
  return IntConst(type, ToWide(value));
}

std::vector<Expr> ToExprs(const py::iterable& values) {
  std::vector<Expr> list;
  for (py::handle value : values) list.push_back(ToExpr(value));
  return list;
}

std::vector<Buffer> ToBuffers(const py::iterable& values) {
  std::vector<Buffer> list;
  for (py::handle value : values) list.push_back(value.cast<const PyBuffer&>().b);
  return list;
}

// Numbers among the operands take the type of the last expression.
PyExpr ApplyTo(Op op, const std::vector<py::handle>& operands) {
  Type type = Type::kIndex;
  for (size_t i = op == Op::kSelect; i < operands.size(); ++i) {
    if (py::isinstance<PyExpr>(operands[i])) type = operands[i].cast<const PyExpr&>().e->type;
  }
  std::vector<Expr> args;
  for (py::handle operand : operands) {
    args.push_back(ToExpr(operand, op == Op::kSelect && args.empty() ? Type::kBool : type));
  }
  return {Canonical(Apply(op, std::move(args)))};
}

py::object Constant(const PyExpr& self) {
  const Expr& e = self.e;
  if (!IsConst(e)) return py::none();
  if (IsFloat(e->type)) return py::float_(e->real);
  return e->type == Type::kBool ? py::bool_(IsTrue(e)) : FromWide(e->range.lo);
}

void BindExpressions(py::module_& module) {
  py::class_<PyExpr> expr(module, "Expr");
  expr.def_property_readonly("type", [](const PyExpr& self) { return Name(self.e->type); })
      .def_property_readonly("constant", Constant)
      .def_property_readonly("bounds",
                             [](const PyExpr& self) {
                               return py::make_tuple(FromWide(self.e->range.lo),
                                                     FromWide(self.e->range.hi));
                             })
      .def("same", [](const PyExpr& self, const PyExpr& other) { return Same(self.e, other.e); })
      .def("__repr__", [](const PyExpr& self) { return Print(self.e); })
      .def("__bool__", [](const PyExpr&) -> bool {
        throw py::type_error("the truth of an expression is known only at run time");
      });
  struct Method {
    const char* name;
    const char* reflected;
    Op op;
  };
  for (const auto& [name, reflected, op] : {Method{"__add__", "__radd__", Op::kAdd},
                                            {"__sub__", "__rsub__", Op::kSub},
                                            {"__mul__", "__rmul__", Op::kMul},
                                            {"__truediv__", "__rtruediv__", Op::kDiv},
                                            {"__mod__", "__rmod__", Op::kMod},
                                            {"__floordiv__", "__rfloordiv__", Op::kFloorDiv},
                                            {"__and__", "__rand__", Op::kAnd},
                                            {"__or__", "__ror__", Op::kOr},
                                            {"__lt__", "__gt__", Op::kLt},
                                            {"__le__", "__ge__", Op::kLe},
                                            {"eq", nullptr, Op::kEq},
                                            {"ne", nullptr, Op::kNe}}) {
    expr.def(name, [op](py::handle a, py::handle b) { return ApplyTo(op, {a, b}); });
    if (reflected)
      expr.def(reflected, [op](py::handle a, py::handle b) { return ApplyTo(op, {b, a}); });
  }
  expr.def("__neg__", [](py::handle a) { return ApplyTo(Op::kNeg, {a}); });
  expr.def("__invert__", [](py::handle a) { return ApplyTo(Op::kNot, {a}); });

  py::class_<PyBuffer>(module, "Buffer")
      .def(py::init([](std::string name, const std::string& type, int rank, bool slot,
                       bool overlaps_itself, const py::iterable& aliases) {
             return PyBuffer{MakeBuffer({0, std::move(name), ToType(type), rank, slot,
                                         overlaps_itself, ToBuffers(aliases)})};
           }),
           py::arg("name"), py::arg("type"), py::arg("rank") = 0, py::arg("slot") = false,
           py::arg("overlaps_itself") = false, py::arg("aliases") = py::tuple())
      .def_property_readonly("type", [](const PyBuffer& self) { return Name(self.b->type); })
      .def_property_readonly("name", [](const PyBuffer& self) { return self.b->name; })
      // A name means nothing to the passes, so this leaves the buffer as it is to them.
      .def("rename",
           [](const PyBuffer& self, std::string name) {
             const_cast<BufferNode&>(*self.b).name = std::move(name);
           })
      .def("load", [](const PyBuffer& self, const py::args& indices) {
        return PyExpr{Load(self.b, ToExprs(indices))};
      });

  module.def("const", [](const std::string& type, py::handle value) {
    return PyExpr{ToExpr(value, ToType(type))};
  });
  module.def("cast", [](const std::string& type, const PyExpr& value) {
    return PyExpr{Canonical(Cast(ToType(type), value.e))};
  });
  module.def("op", [](const std::string& name, const py::args& operands) {
    return ApplyTo(ToOp(name), {operands.begin(), operands.end()});
  });
  module.def("identity", [](const std::string& name, const std::string& type) {
    return PyExpr{Identity(ToOp(name), ToType(type))};
  });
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
             b.Emit(HostCall{site, ToBuffers(inputs), ToBuffers(outputs)});
           })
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
          [](B b, E counter, E begin, E end, const PyBlock& body, bool matmul, bool tasks) {
            if (!counter.e->var)
              throw py::value_error("a loop needs the counter that open_loop gave");
            b.Emit(For{counter.e->var,
                       begin.e,
                       end.e,
                       body.block,
                       {.parallel = tasks, .matmul = matmul, .fixed = tasks}});
          },
          py::arg("counter"), py::arg("begin"), py::arg("end"), py::arg("body"), py::arg("matmul"),
          py::arg("tasks") = false)
      .def("repeat", [](B b, const PyBlock& body) { b.Emit(Repeat{body.block}); })
      .def("scope", [](B b, int label, const PyBlock& body) { b.Emit(Scope{label, body.block}); })
      .def("branch", [](B b, E condition, const PyBlock& then_body, const PyBlock& else_body) {
        b.Emit(If{condition.e, then_body.block, else_body.block});
      });
}

void BindBuilderClass(py::module_& module) {
  using B = PyBuilder&;
  py::class_<PyBlock>(module, "Block").def(py::init<>()).def("__len__", [](const PyBlock& self) {
    return self.block.size();
  });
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
      .def("locate", [](B b, int file, int line) { b.SetLocation({file, line}); })
      .def("new_label", &Builder::NewLabel)
      .def("mark", &Builder::MarkHere)
      .def("enter", &Builder::Enter)
      .def("leave", &Builder::Leave)
      .def("save", &Builder::Save)
      .def("restore", &Builder::Restore)
      .def("finish", &Builder::Finish);
  BindStatements(builder);
}

}  // namespace

void BindBuilder(py::module_& module) {
  BindExpressions(module);
  BindBuilderClass(module);
}

}  // namespace docc::bindings
