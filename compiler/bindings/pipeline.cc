// The passes and the code generator.

#include "compiler/passes/pipeline.h"

#include <pybind11/stl.h>

#include "compiler/analysis/sites.h"
#include "compiler/bindings/bindings.h"
#include "compiler/bindings/location.h"
#include "compiler/driver/driver.h"
#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"
#include "compiler/runtime/program/abi.h"
#include "compiler/target/precision.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

std::string Emit(const Module& module, const Options& options, const std::string& clocks,
                 bool captures, bool lines, const std::string& linked_entry) {
  const Probes::Clocks timed = clocks.empty()    ? Probes::kNone
                               : clocks == "ols" ? Probes::kAll
                                                 : Probes::kScheduled;
  return WriteC(module, options, {{timed, captures, lines}, linked_entry});
}

// `skipped` is None, or a list that takes a message for each optional pass that fails.
Module OptimizeFromPython(const Module& module, Options options, const py::object& observer,
                          const py::object& skipped) {
  if (!skipped.is_none()) options.skipped = std::make_shared<std::vector<std::string>>();
  auto run = [&] {
    if (observer.is_none()) {
      const py::gil_scoped_release release;
      return Optimize(module, options);
    }
    return Optimize(module, options, [&](std::string_view pass, Module result) {
      observer(pass, std::move(result));
    });
  };
  const Module result = run();
  if (options.skipped) skipped.attr("extend")(*options.skipped);
  return result;
}

}  // namespace

void BindPipeline(py::module_& module) {
  py::class_<Module>(module, "Module").def("__str__", py::overload_cast<const Module&>(Print));
  py::class_<Sites>(module, "Sites")
      .def_readonly("checks", &Sites::checks)
      .def_readonly("host_calls", &Sites::host_calls);
  module.def("sites_of", SitesOf);
  module.def("sites_after", SitesAfter);
  module.def("with_undo", [](Module program, bool reaches_slots) {
    program.functions.back().undo = reaches_slots ? Undo::kAll : Undo::kParams;
    return program;
  });
  module.def("parse", [](const std::string& text) { return ParseModule(text); });

  py::class_<Options>(module, "Options")
      .def(
          py::init([](const std::string& target, const std::string& category,
                      const std::string& level, const std::array<int64_t, 3>& caches) {
            return Options(Target::For(target, category, level, {caches[0], caches[1], caches[2]}));
          }),
          py::arg("target"), py::arg("category"), py::arg("level"),
          py::arg("caches") = std::array<int64_t, 3>{})
      .def_readwrite("approximate_math", &Options::approximate_math)
      .def_readwrite("keeps_zero_signs", &Options::keeps_zero_signs)
      .def_readwrite("fp_contract", &Options::fp_contract)
      .def_readwrite("normalize", &Options::normalize)
      .def_readwrite("einsum", &Options::einsum)
      .def_property(
          "precision",
          [](const Options& self) {
            return std::pair(self.precision.method, self.precision.count);
          },
          [](Options& self, std::pair<int, int> given) {
            self.precision = {{given.first, given.second}};
          })
      .def_readonly("proof_budget", &Options::proof_budget)
      .def_property_readonly("parallel_min_work",
                             [](const Options& self) { return self.target.parallel_min_work; })
      .def("set", &Options::Set)
      .def("set_at", &Options::SetAt)
      .def("keep_remarks",
           [](Options& self) { self.remarks = std::make_shared<std::vector<Remark>>(); })
      .def("remarks", [](const Options& self) {
        py::list list;
        for (const Remark& r : self.remarks ? *self.remarks : std::vector<Remark>())
          list.append(py::make_tuple(r.kind, r.at, r.other, r.detail));
        return list;
      });
  module.def("registered_options", [] {
    py::list list;
    for (const RegisteredOption& option : RegisteredOptions()) {
      list.append(py::make_tuple(option.key, option.is_flag, option.default_value, option.doc));
    }
    return list;
  });
  module.def("optimize", OptimizeFromPython, py::arg("module"), py::arg("options"),
             py::arg("observer"), py::arg("skipped") = py::none());
  module.def("normalize", [](Module program, const Options& options) {
    program.functions.back() = Normalize(program.entry(), options);
    return program;
  });
  module.def("emit_c", Emit, py::arg("module"), py::arg("options"), py::kw_only(),
             py::arg("clocks") = "", py::arg("captures") = false, py::arg("lines") = false,
             py::arg("linked_entry") = "");
  module.attr("product_methods") = std::map<std::string, int>{{"native", DOCC_NATIVE},
                                                              {"quantized", DOCC_QUANTIZED},
                                                              {"sliced", DOCC_SLICED},
                                                              {"modular", DOCC_MODULAR},
                                                              {"either", DOCC_EITHER}};
  module.attr("max_slices") = int{DOCC_MAX_SLICES};
  module.attr("max_moduli") = int{DOCC_MAX_MODULI};
  module.attr("abi") = AsLines(kDoccAbiText);
  module.attr("program_abi") = AsLines(kDoccProgramAbiText);
}

}  // namespace docc::bindings
