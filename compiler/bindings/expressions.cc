#include "compiler/bindings/expressions.h"

#include <pybind11/stl.h>

#include "compiler/bindings/bindings.h"
#include "compiler/ir/printer.h"
#include "compiler/symbolic/linear.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

py::object FromWide(Wide value) {
  return value < 0 ? py::int_(static_cast<int64_t>(value)) : py::int_(static_cast<uint64_t>(value));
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

}  // namespace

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

Expr ToExpr(py::handle value, Type type) {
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
                       bool overlaps_itself, const py::iterable& aliases,
                       std::optional<int> address) {
             return PyBuffer{MakeBuffer({0, std::move(name), ToType(type), rank, slot,
                                         overlaps_itself, ToBuffers(aliases), address})};
           }),
           py::arg("name"), py::arg("type"), py::arg("rank") = 0, py::arg("slot") = false,
           py::arg("overlaps_itself") = false, py::arg("aliases") = py::tuple(),
           py::arg("address") = py::none())
      .def_property_readonly("type", [](const PyBuffer& self) { return Name(self.b->type); })
      .def_property_readonly("name", [](const PyBuffer& self) { return self.b->name; })
      .def_property_readonly("is_slot", [](const PyBuffer& self) { return self.b->is_slot; })
      // No pass depends on a buffer's name, so it is safe to change it in place.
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

}  // namespace docc::bindings
