#include "compiler/transforms/shared_tiles.h"

#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/analysis/extremes.h"
#include "compiler/analysis/kernels.h"
#include "compiler/ir/writer.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

constexpr int kSide = 32, kMaxHalo = 8;
constexpr size_t kManyNeighbours = 5;

// The loads that one tile serves: they read one array, and their subscripts differ only by
// constants, in the two dimensions that follow the loop counters.
struct Window {
  Expr first;
  std::array<int, 2> dimensions;  // In the order of memory.
  std::array<int, 2> counters;    // 0 or 1 for each.
  std::array<int64_t, 2> low = {}, high = {};
  std::set<Expr, ByStructure> loads;

  bool Take(const Expr& load) {
    if (load->buffer != first->buffer) return false;
    Window grown = *this;
    for (int d = 0; d < load->buffer->rank; ++d) {
      const std::optional<int64_t> shift = ConstantDifference(load->args[d], first->args[d]);
      const int k = d == dimensions[0] ? 0 : d == dimensions[1] ? 1 : -1;
      if (!shift || (k < 0 && *shift)) return false;
      if (k < 0) continue;
      grown.low[k] = std::min(low[k], *shift), grown.high[k] = std::max(high[k], *shift);
      if (grown.high[k] - grown.low[k] > kMaxHalo) return false;
    }
    grown.loads.insert(load);
    return *this = grown, true;
  }
  int64_t Extent(int k) const { return kSide + high[k] - low[k]; }
  // An odd width avoids bank conflicts in shared memory when a column is read.
  int64_t Width() const { return Extent(1) | 1; }
  bool IsTransposed() const { return counters[1] == 0; }
};

std::optional<Window> WindowAt(const Expr& load, const std::array<const For*, 2>& loops) {
  Window window{load, {}, {}, {}, {}, {load}};
  int found = 0;
  for (int d = 0; d < load->buffer->rank; ++d) {
    const Expr& index = load->args[d];
    const bool down = Uses(index, loops[0]->var), across = Uses(index, loops[1]->var);
    if (!down && !across) continue;
    const Expr slope = Slope(index, loops[across]->var);
    if (down == across || found == 2 || !slope || AsInt(slope) != 1) return std::nullopt;
    window.dimensions[found] = d, window.counters[found++] = across;
  }
  const bool fits = found == 2 && window.counters[0] != window.counters[1] &&
                    window.dimensions[1] == load->buffer->rank - 1;
  return fits ? std::optional(window) : std::nullopt;
}

std::vector<Window> Windows(const Block& body, const std::array<const For*, 2>& loops,
                            int max_bytes) {
  const Accesses accesses = Accesses::Of(body);
  const Effects effects = Effects::Of(body);
  std::vector<Window> windows;
  for (const Access& a : accesses.list) {
    const Expr load = Load(a.buffer, a.indices);
    if (a.conditional || effects.MayWrite(a.buffer) || Uses(load, accesses.vars) ||
        accesses.views.contains(a.buffer) ||
        std::ranges::any_of(a.indices, &ExprNode::reads_memory) ||
        std::ranges::any_of(windows, [&](Window& each) { return each.Take(load); })) {
      continue;
    }
    if (const std::optional<Window> window = WindowAt(load, loops)) windows.push_back(*window);
  }
  int64_t bytes = 0;
  std::erase_if(windows, [&](const Window& w) {
    if (!w.IsTransposed() && w.loads.size() < kManyNeighbours) return true;
    return (bytes += w.Extent(0) * w.Width() * ByteSize(w.first->type)) > max_bytes;
  });
  return windows;
}

// Fills a tile, and has the body read that.
void Stage(const Window& window, const std::array<const For*, 2>& loops, const Substitution& corner,
           const Layouts& layouts, BlockWriter& out, Block& body) {
  const Buffer& array = window.first->buffer;
  const Buffer tile = MakeBuffer("tile", array->type, 2);
  std::vector<Expr> origin = Substitute(window.first, corner)->args;
  for (const int k : {0, 1})
    origin[window.dimensions[k]] = Add(origin[window.dimensions[k]], Index(window.low[k]));
  out.Add(Alloc{tile, {Index(window.Extent(0)), Index(window.Width())}});
  const GpuSchedule lanes{GpuSchedule::kLanes};
  out.Loop("row", Index(0), Index(window.Extent(0)), lanes, [&](auto& rows, const Expr& row) {
    rows.Loop("column", Index(0), Index(window.Extent(1)), lanes,
              [&](auto& in, const Expr& column) {
                std::vector<Expr> at = origin;
                at[window.dimensions[0]] = Add(at[window.dimensions[0]], row);
                at[window.dimensions[1]] = Add(at[window.dimensions[1]], column);
                in.Add(If{layouts.InBounds(array, at),
                          {MakeStmt(Store{tile, {row, column}, Load(array, at)}, {})}});
              });
  });
  body = RewriteExprs(body, [&](const Expr& e) {
    if (!window.loads.contains(e)) return e;
    std::vector<Expr> at;
    for (const int k : {0, 1}) {
      const int d = window.dimensions[k];
      const Var& counter = loops[window.counters[k]]->var;
      const int64_t shift = *ConstantDifference(e->args[d], window.first->args[d]) - window.low[k];
      at.push_back(Canonical(Add(Sub(Ref(counter), corner.at(counter)), Index(shift))));
    }
    return Load(tile, at);
  });
}

Stmt Tiled(const Stmt& kernel, const std::array<const For*, 2>& loops,
           const std::vector<Window>& windows, const Layouts& layouts) {
  const std::vector<const For*> nest = SharedNest(*As<For>(kernel));
  BlockWriter out(kernel->location);
  Substitution corner, places;
  std::map<const For*, For> tiles;
  std::vector<Var> offsets;
  Expr inside = Bool(true);
  for (const For* loop : loops) {
    const Expr count = CeilDiv(Lengths({loop})[0], Index(kSide));
    tiles[loop] = {MakeCounter("tile", Index(0), count), Index(0), count, {}, loop->schedule};
    const Expr first =
        out.Name("corner", Add(loop->begin, Mul(Index(kSide), Ref(tiles[loop].var))));
    corner[loop->var] = first;
    offsets.push_back(MakeCounter(loop->var->name, Index(0), Index(kSide)));
    places[loop->var] = Add(first, Ref(offsets.back()));
    inside = And(inside, Lt(places[loop->var], loop->end));
  }
  Block body = nest.back()->body;
  for (const Window& window : windows) Stage(window, loops, corner, layouts, out, body);
  body = {
      MakeStmt(If{inside, RewriteExprs(Substitute(body, places), Canonical)}, kernel->location)};
  for (const int k : {1, 0})
    body = {
        MakeStmt(For{offsets[k], Index(0), Index(kSide), body, GpuSchedule{GpuSchedule::kLanes}},
                 kernel->location)};
  out.Add(body);
  body = out.block();
  for (size_t k = nest.size(); k-- > 0;) {
    For loop = tiles.contains(nest[k]) ? tiles[nest[k]] : *nest[k];
    loop.body = body;
    body = {MakeStmt(std::move(loop), kernel->location)};
  }
  return body[0];
}

}  // namespace

std::optional<Stmt> ThroughSharedTiles(const Stmt& kernel, const Layouts& layouts, int max_bytes) {
  const std::vector<const For*> nest = SharedNest(*As<For>(kernel));
  auto is_long = [](const For* loop) {
    return HasModestBounds(*loop) && Lengths({loop})[0]->range.hi >= kSide / 2;
  };
  const Block& body = nest.back()->body;
  if (HasLoop(body) || Effects::Of(body).checks || !FitsThreads(body) || !is_long(nest.back()))
    return std::nullopt;
  for (size_t k = nest.size() - 1; k-- > 0;) {
    const std::array loops{nest[k], nest.back()};
    const std::vector<Window> windows =
        is_long(nest[k]) ? Windows(body, loops, max_bytes) : std::vector<Window>{};
    if (!windows.empty()) return Tiled(kernel, loops, windows, layouts);
  }
  return std::nullopt;
}

}  // namespace docc
