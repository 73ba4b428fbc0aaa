#include "compiler/report/summary.h"

#include "compiler/analysis/cost.h"
#include "compiler/analysis/lanes.h"

namespace docc {
namespace {

// The parts of complex numbers, or the coordinates of points, still share cache lines.
constexpr int kNearStep = 4;

class Summarizer {
 public:
  Summarizer(const Function& function, const Cpu& cpu, const Spelling& spelling, Example example)
      : layouts_(function), cpu_(cpu), spelling_(spelling), example_(std::move(example)) {}

  // `has_lanes` holds inside a vector loop or a product, whose inner loops get no vectors of their
  // own.
  void Visit(const Block& block, bool has_lanes, std::vector<Item>& items) {
    for (const Stmt& stmt : block) {
      example_.Learn(stmt);
      const Alloc* alloc = As<Alloc>(stmt);
      if (const For* loop = As<For>(stmt)) {
        const bool takes_lanes = loop->VectorWidth() > 1;
        Item item{Item::kFor,
                  stmt->location,
                  {},
                  loop->schedule,
                  example_.Of(Length(*loop)),
                  example_.Of(Work({stmt}))};
        if (!has_lanes && (loop->VectorWidth() > 1 || !HasLoop(loop->body)))
          DescribeLanes(*loop, item);
        Visit(loop->body, has_lanes || takes_lanes, item.body);
        items.push_back(std::move(item));
      } else if (const Contract* product = As<Contract>(stmt)) {
        Visit(product->loops, true, items);
        items.back().is_product = true;
      } else if (const Repeat* repeat = As<Repeat>(stmt)) {
        items.push_back({Item::kWhile, stmt->location});
        Visit(repeat->body, has_lanes, items.back().body);
      } else if (alloc && alloc->buffer->rank) {
        items.push_back(Array(*alloc, stmt->location));
      } else if (const Store* store = As<Store>(stmt)) {
        items.push_back(
            {.kind = Item::kStore, .location = stmt->location, .name = store->buffer->name});
      } else if (const Check* check = As<Check>(stmt)) {
        items.push_back({.kind = Item::kCheck, .location = stmt->location, .site = check->site});
      } else if (const std::optional<int> site = HostSite(stmt)) {
        items.push_back({.kind = Item::kHostCall, .location = stmt->location, .site = *site});
      } else if (As<Call>(stmt) && As<Call>(stmt)->is_external) {
        items.push_back({.kind = Item::kExternalCall, .location = stmt->location});
      } else {
        const size_t first = items.size();
        ForEachBlock(stmt, [&](const Block& body) { Visit(body, has_lanes, items); });
        for (size_t k = first; As<If>(stmt) && k < items.size(); ++k)
          items[k].is_conditional = true;
      }
    }
  }

 private:
  Item Array(const Alloc& alloc, Location location) const {
    Item item{.kind = Item::kArray,
              .location = location,
              .name = alloc.buffer->name,
              .type = alloc.buffer->type,
              .bytes = ByteSize(alloc.buffer->type)};
    for (const Expr& extent : alloc.shape) {
      const std::optional<double> length = example_.Of(extent);
      item.shape.push_back(length);
      item.bytes = item.bytes && length ? std::optional(*item.bytes * *length) : std::nullopt;
    }
    return item;
  }

  void DescribeLanes(const For& loop, Item& item) const {
    const Lanes lanes(loop, layouts_);
    item.has_vector_form = lanes.VectorCost(2, cpu_).has_value();
    Walk(loop.body, [&](const Stmt& stmt) {
      ForEachNode(stmt, [&](const Expr& part) {
        if (!HasVectorInstruction(part, cpu_) && lanes.Varies(part))
          item.scalar_operation = Info(part->op).name;
      });
    });
    for (const Access& access : Accesses::Of(loop.body).list) {
      if (!access.buffer->rank || lanes.IsPrivate(access.buffer)) continue;
      const Expr step = lanes.Step(access.buffer, access.indices);
      const std::optional<double> elements = example_.Of(step);
      if (elements && std::abs(*elements) <= kNearStep) continue;
      Stride stride{spelling_(access), !step};
      if (elements) stride.bytes = std::abs(*elements) * ByteSize(access.buffer->type);
      item.strides.push_back(std::move(stride));
    }
  }

  const Layouts layouts_;
  const Cpu& cpu_;
  const Spelling& spelling_;
  Example example_;
};

}  // namespace

std::vector<Item> Summarize(const Function& function, const Cpu& cpu, const Spelling& spelling,
                            Example example) {
  std::vector<Item> items;
  Summarizer(function, cpu, spelling, std::move(example)).Visit(function.body, false, items);
  return items;
}

}  // namespace docc
