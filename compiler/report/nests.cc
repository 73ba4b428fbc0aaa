#include "compiler/report/nests.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/lanes.h"
#include "compiler/analysis/regions.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

using Features = std::map<std::string, double>;

// The features of all innermost loops are averaged, each weighted by the work that it does.
class Describer {
 public:
  Describer(const Function& function, Example example)
      : layouts_(function), example_(std::move(example)) {}

  void Visit(const Block& block, const Facts& start, std::vector<Nest>& nests) {
    MapStmts(block, start, [&](const Stmt& stmt, const Facts& facts) -> Block {
      if (As<For>(stmt) || As<Repeat>(stmt) || As<Contract>(stmt)) {
        Nest& nest = *std::ranges::find_if(
            nests, [&](const Nest& each) { return each.places.contains(stmt->location); });
        double& bytes = nest.features["bytes"];
        bytes = std::max(bytes, example_.Of(Footprint(stmt, layouts_)).value_or(0));
        VisitLoop(stmt, facts, {}, nest.features);
        return {stmt};
      }
      example_.Learn(stmt);
      return {MapBlocks(stmt, facts, [&](const Block& body, const Facts& inside) {
        Visit(body, inside, nests);
        return body;
      })};
    });
  }

 private:
  // What the loops around a place amount to.
  struct Around {
    double depth = 0, trips = 1, serial_trips = 1, whiles = 0, triangles = 0, products = 0;
    bool is_parallel = false;
    VarSet counters;
  };

  void VisitLoop(const Stmt& stmt, const Facts& facts, Around around, Features& sums) {
    if (const Contract* product = As<Contract>(stmt)) {
      ++around.products;
      return VisitLoop(product->loops[0], facts, around, sums);
    }
    example_.Learn(stmt);
    const For* loop = As<For>(stmt);
    if (loop || As<Repeat>(stmt)) {
      const double trips =
          std::max(1.0, loop ? example_.Of(Length(*loop)).value_or(kGuessedTrips) : kGuessedTrips);
      around.is_parallel |= loop && TotalsForParallel(stmt, facts);
      if (!around.is_parallel) around.serial_trips *= trips;
      around.trips *= trips;
      ++around.depth;
      around.whiles += !loop;
      around.triangles += loop && Uses(Length(*loop), around.counters);
      if (loop) around.counters.insert(loop->var);
      const Block& body = loop ? loop->body : As<Repeat>(stmt)->body;
      if (!HasLoop(body)) return Add(stmt, body, facts, around, trips, sums);
    }
    MapBlocks(stmt, facts, [&](const Block& body, const Facts& inside) {
      return MapStmts(body, inside, [&](const Stmt& inner, const Facts& known) -> Block {
        VisitLoop(inner, known, around, sums);
        return {inner};
      });
    });
  }

  void Add(const Stmt& stmt, const Block& body, const Facts& facts, const Around& around,
           double trips, Features& sums) const {
    const For* loop = As<For>(stmt);
    Features own{{"depth", around.depth},
                 {"whiles", around.whiles},
                 {"triangles", around.triangles},
                 {"products", around.products},
                 {"parallel", around.is_parallel},
                 {"serial_trips", around.serial_trips},
                 {"inner_trips", trips},
                 {"inner_parallel", loop && IsParallel(stmt, facts)},
                 {"cost", Cost(body)}};
    Walk(body, [&](const Stmt& s) {
      own["branches"] += As<If>(s) != nullptr;
      own["checks"] += As<Check>(s) != nullptr;
    });
    std::map<Buffer, std::set<Expr, ByStructure>, ById> elements;
    for (const Access& access : Accesses::Of(body).list) {
      own["reductions"] += access.reduce.has_value();
      if (!access.buffer->rank) continue;
      own[access.writes ? "stores" : "loads"] += 1;
      own["rank"] = std::max<double>(own["rank"], access.buffer->rank);
      own["element_bytes"] = std::max<double>(own["element_bytes"], ByteSize(access.buffer->type));
      elements[access.buffer].insert(Rewrite(Load(access.buffer, access.indices), Canonical));
      const Expr step = loop ? Lanes(*loop, layouts_).Step(access.buffer, access.indices) : nullptr;
      own["indirect"] += !step;
      own["strided"] += step && std::abs(AsInt(step).value_or(2)) > 1;
    }
    own["arrays"] = elements.size();
    for (const auto& [array, list] : elements) own["neighbours"] += list.size() - 1;
    const double work = around.trips * (Cost(body) + 1);
    for (const auto& [name, value] : own) sums[name] += work * value;
    sums["work"] += work;
    sums["loops"] += 1;
  }

  const Layouts layouts_;
  Example example_;
};

}  // namespace

std::vector<Nest> FindNests(const Function& traced, const Function& normal, Example example) {
  std::vector<Nest> nests;
  for (const Function* function : {&traced, &normal}) {
    for (const Stmt& region : Regions(function->body)) {
      Nest joined;
      Walk(Block{region}, [&](const Stmt& stmt) { joined.places.insert(stmt->location); });
      const std::set<Location> own = joined.places;
      std::erase_if(nests, [&](const Nest& other) {
        if (std::ranges::none_of(other.places, [&](Location at) { return own.contains(at); }))
          return false;
        joined.places.insert(other.places.begin(), other.places.end());
        return true;
      });
      nests.push_back(std::move(joined));
    }
  }
  Describer(normal, std::move(example)).Visit(normal.body, Facts::AtEntry(normal), nests);
  std::erase_if(nests, [](const Nest& nest) { return !nest.features.contains("work"); });
  for (Nest& nest : nests) {
    const double work = nest.features["work"];
    for (auto& [name, value] : nest.features) {
      if (name != "work" && name != "bytes" && name != "loops") value /= work;
    }
  }
  return nests;
}

}  // namespace docc
