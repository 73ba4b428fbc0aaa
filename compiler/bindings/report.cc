// What Python may ask about a function: for explanations, instrumentation and tuning.

#include <pybind11/stl.h>

#include "compiler/analysis/effects.h"
#include "compiler/analysis/products.h"
#include "compiler/bindings/bindings.h"
#include "compiler/bindings/location.h"
#include "compiler/ir/printer.h"
#include "compiler/passes/options.h"
#include "compiler/report/nests.h"
#include "compiler/report/obstacles.h"
#include "compiler/report/summary.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/extract.h"

namespace py = pybind11;

namespace docc::bindings {
namespace {

struct Region {
  std::shared_ptr<const Function> function;
  Stmt stmt;
};

std::set<Location> Places(const Region& region) {
  std::set<Location> places;
  Walk(Block{region.stmt}, [&](const Stmt& stmt) { places.insert(stmt->location); });
  return places;
}

// The type of the floats that the region works on most widely.
std::string_view Precision(const Region& region) {
  const BufferSet buffers = Effects::Of(region.stmt).mentions;
  auto has = [&](Type type) {
    return std::ranges::any_of(buffers, [&](auto& b) { return b->rank && b->type == type; });
  };
  return Name(has(Type::kF64) || !has(Type::kF32) ? Type::kF64 : Type::kF32);
}

// Kind, name, type, rank, and whether the region may write it.
py::list Fields(const Region& region) {
  const Surroundings around = Surroundings::Of(region.stmt, Layouts(*region.function));
  const Effects effects = Effects::Of(region.stmt);
  py::list fields;
  for (const Var& var : around.vars)
    fields.append(py::make_tuple("number", var->name, Name(var->type), 0, false));
  for (const auto& [kind, buffers] :
       {std::pair{"number", &around.scalars}, {"array", &around.arrays}, {"slot", &around.slots}}) {
    for (const Buffer& b : *buffers)
      fields.append(py::make_tuple(kind, b->name, Name(b->type), b->rank, effects.MayWrite(b)));
  }
  return fields;
}

// Makes a Contract of each nest that is a product and whose outermost counter has one of the names.
Module WithProducts(Module module, const std::set<std::string>& counters) {
  module.functions.back().body = Rewrite(module.entry().body, [&](const Stmt& stmt) -> Block {
    const For* loop = As<For>(stmt);
    const auto product =
        loop && counters.contains(loop->var->name) ? AsContract(*loop) : std::nullopt;
    return {product ? MakeStmt(*product, stmt->location) : stmt};
  });
  return module;
}

// The entry, with the statements of each callee after its call. It is only for describing.
Function WithCalleesShown(const Module& module) {
  Function entry = module.entry();
  entry.body = Rewrite(entry.body, [&](const Stmt& stmt) {
    Block shown{stmt};
    const Call* call = As<Call>(stmt);
    for (const Function& callee : module.functions) {
      if (call && !call->is_external && call->callee == callee.name) Append(shown, callee.body);
    }
    return shown;
  });
  return entry;
}

void BindRegions(py::module_& module) {
  using R = const Region&;
  py::class_<Region>(module, "Region")
      .def_property_readonly("location", [](R r) { return r.stmt->location; })
      .def_property_readonly("places", Places)
      .def_property_readonly("precision", Precision)
      .def_property_readonly("is_loop", [](R r) { return !HostSite(r.stmt); })
      .def_property_readonly(
          "calls_host",
          [](R r) {
            return Contains(Block{r.stmt}, [](const Stmt& s) { return HostSite(s).has_value(); });
          })
      .def("fields", Fields)
      .def("extract", [](R r) { return Module{{Extract(*r.function, r.stmt)}}; });
  module.def("regions", [](const Module& program) {
    const auto shared = std::make_shared<const Function>(program.entry());
    std::vector<Region> regions;
    for (const Stmt& stmt : Regions(shared->body)) regions.push_back({shared, stmt});
    return regions;
  });
  module.def("without_schedules", [](Module program) {
    for (Function& function : program.functions) function.body = Unscheduled(function.body);
    return program;
  });
  module.def("with_products", WithProducts);
}

py::object Tuple(const Element& e) {
  return py::make_tuple(e.name, e.subscripts, e.position, e.writes, e.location);
}

py::tuple ScheduleTuple(const Item& item) {
  const For loop{.schedule = item.schedule};
  const CpuSchedule& cpu = loop.cpu();
  const bool has_totals = !(loop.gpu() ? loop.gpu()->atomics : cpu.totals).empty();
  return py::make_tuple(cpu.parallel || loop.IsOverLanes(), cpu.parallel_inner, loop.VectorWidth(),
                        cpu.unroll, item.is_product, cpu.fixed, loop.IsGrid(), has_totals);
}

py::list Tuples(const std::vector<Item>& items) {
  constexpr const char* kKinds[] = {"for", "while", "store", "array", "check", "host", "external"};
  py::list list;
  for (const Item& item : items) {
    py::list strides;
    for (const Stride& each : item.strides)
      strides.append(py::make_tuple(Tuple(each.element), each.is_indirect, each.bytes));
    list.append(py::make_tuple(kKinds[item.kind], item.location, Tuples(item.body),
                               ScheduleTuple(item), item.trips, item.cycles, item.has_vector_form,
                               item.scalar_operation, strides, item.name, Name(item.type),
                               item.shape, item.bytes, item.site, item.is_conditional));
  }
  return list;
}

}  // namespace

// docc/_tools/explain/facts.py names the fields of the tuples.
void BindReport(py::module_& module) {
  using Places = const std::set<Location>&;
  BindRegions(module);
  module.def("summarize", [](const Module& program, const Options& options, Places written,
                             Example example, int threads) {
    const Function function = WithCalleesShown(program);
    example.values[function.threads] = Index(threads);
    return Tuples(Summarize(function, options.target.cpu, Spelling(function, written), example));
  });
  module.def("obstacles", [](const Module& program, const Options& options, Places written) {
    const Function& function = program.entry();
    constexpr const char* kKinds[] = {"while",    "exit",    "host",    "slot",
                                      "conflict", "overlap", "indirect"};
    const ProofBudget budget(options.proof_budget);
    py::list list;
    for (const Obstacle& o : FindObstacles(function, Spelling(function, written))) {
      list.append(py::make_tuple(kKinds[o.kind], o.loop, o.stops_threads, o.stops_vectors,
                                 Tuple(o.first), Tuple(o.second)));
    }
    return list;
  });
  module.def("nests", [](const Module& traced, const Module& normal, const Example& example) {
    const ProofBudget budget(ProofBudget::kDefault);
    py::list list;
    for (const Nest& nest : FindNests(traced.entry(), normal.entry(), example))
      list.append(py::make_tuple(nest.places, nest.features));
    return list;
  });
}

}  // namespace docc::bindings
