// In Python, a Location is a tuple of its file and its line.
#pragma once

#include <pybind11/pybind11.h>

#include "compiler/ir/stmt.h"

template <>
struct pybind11::detail::type_caster<docc::Location> {
  PYBIND11_TYPE_CASTER(docc::Location, const_name("tuple[int, int]"));

  bool load(handle given, bool) {
    const auto [file, line] = given.cast<std::pair<int, int>>();
    value = {file, line};
    return true;
  }

  static handle cast(docc::Location location, return_value_policy, handle) {
    return pybind11::make_tuple(location.file, location.line).release();
  }
};
