// Expressions and buffers in Python, and Python's values as those.
#pragma once

#include <pybind11/pybind11.h>

#include "compiler/ir/expr.h"

namespace docc::bindings {

// pybind11 cannot hold pointers to const.
struct PyExpr {
  Expr e;
};
struct PyBuffer {
  Buffer b;
};

Type ToType(const std::string& name);
Op ToOp(const std::string& name);
Wide ToWide(pybind11::handle number);
// A Python number becomes a constant of `type`.
Expr ToExpr(pybind11::handle value, Type type = Type::kIndex);
std::vector<Expr> ToExprs(const pybind11::iterable& values);
std::vector<Buffer> ToBuffers(const pybind11::iterable& values);
// The expression's value as a Python number, or None if it is not a constant.
pybind11::object Constant(const PyExpr& self);

}  // namespace docc::bindings
