#include "compiler/analysis/kernels.h"

#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

constexpr int kThreadElements = 64;

bool IsSmall(const Alloc& alloc) {
  double elements = 1;
  for (const Expr& extent : alloc.shape) elements *= std::max<Wide>(extent->range.hi, 1);
  return elements <= kThreadElements;
}

// For each array, the values k for which some store is sure to write all of `array[..., k]`. The
// value -1 means that it writes the whole array.
using Coverage = std::map<Buffer, std::set<int64_t>, ById>;

void Cover(const Block& block, std::vector<const For*> around, const Layouts& layouts,
           const Facts& facts, Coverage& found) {
  for (const Stmt& stmt : block) {
    if (const For* loop = As<For>(stmt)) {
      around.push_back(loop);
      if (IsRectangular(around)) Cover(loop->body, around, layouts, facts, found);
      around.pop_back();
    }
    const Store* store = As<Store>(stmt);
    if (!store || store->reduce || !store->buffer->rank) continue;
    std::vector<const For*> unused = around;
    const std::vector<Expr>& shape = layouts.Of(store->buffer).shape;
    auto spans = [&](size_t d) {
      const auto loop = std::ranges::find(unused, store->indices[d]->var, &For::var);
      if (loop == unused.end()) return AsInt(store->indices[d]) == 0 && AsInt(shape[d]) == 1;
      if (AsInt((*loop)->begin) != 0 || !ProveEqual(facts, (*loop)->end, shape[d])) return false;
      return unused.erase(loop), true;
    };
    bool whole = true;
    for (size_t d = 0; d + 1 < shape.size(); ++d) whole = whole && spans(d);
    const std::optional<int64_t> last = spans(shape.size() - 1) ? -1 : AsInt(store->indices.back());
    if (whole && last && unused.empty()) found[store->buffer].insert(*last);
  }
}

}  // namespace

bool IsLaunch(const Stmt& stmt) {
  return As<Contract>(stmt) || (As<For>(stmt) && As<For>(stmt)->IsGrid());
}

bool HasLaunch(const Block& block) { return Contains(block, IsLaunch); }

std::vector<const For*> SharedNest(const For& loop) {
  std::vector<const For*> nest = PerfectNest(loop);
  nest.erase(std::ranges::find_if(nest,
                                  [&](const For* each) {
                                    return each->IsGrid() != loop.IsGrid() ||
                                           each->IsOverLanes() != loop.IsOverLanes();
                                  }),
             nest.end());
  return nest;
}

std::vector<const For*> LaneLoops(const Block& kernel) {
  std::vector<const For*> found;
  for (const Stmt& stmt : kernel) {
    if (As<For>(stmt) && As<For>(stmt)->IsOverLanes()) {
      found.push_back(As<For>(stmt));
      continue;
    }
    ForEachBlock(stmt, [&](const Block& body) {
      std::ranges::copy(LaneLoops(body), std::back_inserter(found));
    });
  }
  return found;
}

BufferSet ThreadArrays(const Block& kernel) {
  BufferSet arrays;
  Walk(kernel, [&](const Stmt& stmt) {
    const Alloc* alloc = As<Alloc>(stmt);
    if (alloc && alloc->buffer->rank && IsSmall(*alloc)) arrays.insert(alloc->buffer);
  });
  for (const Buffer& base : AddressTaken(kernel)) arrays.erase(base);
  for (const For* loop : LaneLoops(kernel)) {
    const BufferSet own = Accesses::Of(loop->body).own_memory;
    for (const Buffer& written : Effects::Of(loop->body).writes) {
      if (!own.contains(written)) arrays.erase(written);
    }
  }
  return arrays;
}

bool FitsThreads(const Block& block) {
  const BufferSet arrays = ThreadArrays(block);
  return !Contains(block, [&](const Stmt& stmt) {
    const Alloc* alloc = As<Alloc>(stmt);
    return alloc && alloc->buffer->rank && !arrays.contains(alloc->buffer);
  });
}

bool PrefersThreads(const For& kernel, const Layouts& layouts) {
  const BufferSet own = Accesses::Of(kernel.body).own_memory;
  int votes = 0;
  for (const For* loop : LaneLoops(kernel.body)) {
    for (const Access& a : Accesses::Of(loop->body).list) {
      if (!a.buffer->rank || own.contains(a.buffer)) continue;
      auto is_near = [&](const For& outer) {
        const Expr step = layouts.Step(a.buffer, a.indices, SharedNest(outer).back()->var);
        return step && AsInt(step).value_or(0) != 0 && std::abs(*AsInt(step)) <= 2;
      };
      // A vector that all rows read stays in the cache either way.
      const int weight = a.buffer->rank > 1 ? 4 : 1;
      votes += weight * (is_near(kernel) - is_near(*loop));
    }
  }
  return votes > 0;
}

std::vector<Expr> PackedElements(const For& loop, const Layouts& layouts) {
  const Effects effects = Effects::Of(loop.body);
  if (HasLoop(loop.body) || effects.checks ||
      Contains(loop.body, [](auto& s) { return As<Scope>(s); }))
    return {};
  const Accesses accesses = Accesses::Of(loop.body);
  std::set<Expr, ByStructure> certain, all;
  for (const Access& a : accesses.list) {
    if (!a.buffer->rank || accesses.own_memory.contains(a.buffer)) continue;
    const Expr element = Load(a.buffer, a.indices);
    const bool is_indirect =
        Uses(element, accesses.vars) || std::ranges::any_of(a.indices, &ExprNode::reads_memory);
    if (is_indirect || !Uses(element, loop.var)) {
      if (effects.MayWrite(a.buffer)) return {};
      continue;
    }
    const Expr step = layouts.Step(a.buffer, a.indices, loop.var);
    if (!step || AsInt(step) != 1 || (a.writes && a.conditional)) return {};
    all.insert(element);
    if (!a.conditional) certain.insert(element);
  }
  for (const Expr& a : all) {
    for (const Expr& b : all) {
      // Neighbours in one array are never both aligned.
      if (a != b && MayAlias(a->buffer, b->buffer)) return {};
    }
  }
  return all.size() == certain.size() ? std::vector(all.begin(), all.end()) : std::vector<Expr>{};
}

std::vector<Buffer> FilledArrays(const Stmt& nest, const Layouts& layouts, const Facts& facts) {
  const Effects effects = Effects::Of(nest);
  if (effects.checks || Contains(Block{nest}, [](auto& s) { return As<Exit>(s); })) return {};
  Coverage coverage;
  Cover({nest}, {}, layouts, facts, coverage);
  const BufferSet own = Accesses::Of({nest}).own_memory;
  std::vector<Buffer> filled;
  for (const auto& [array, lasts] : coverage) {
    const Layout& layout = layouts.Of(array);
    const bool whole = lasts.contains(-1) || AsInt(layout.shape.back()) == std::ssize(lasts);
    const bool read =
        std::ranges::any_of(effects.reads, [&](auto& b) { return MayAlias(b, array); });
    if (whole && !read && layout.strides.empty() && !own.contains(array)) filled.push_back(array);
  }
  return filled;
}

}  // namespace docc
