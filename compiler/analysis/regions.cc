#include "compiler/analysis/regions.h"

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/extremes.h"

namespace docc {
namespace {

constexpr int kMaxBoxSize = 400;

// The elements in the box around some accesses of one array, as an f64. Null if that is not known.
Expr BoxSize(const std::vector<const Access*>& accesses, const Extremes& extremes) {
  Expr size = Number(Type::kF64, 1);
  for (size_t d = 0; d < accesses[0]->indices.size(); ++d) {
    std::set<Expr, ByStructure> seen;
    Expr top, negated_bottom;
    for (const Access* access : accesses) {
      const Expr& index = access->indices[d];
      if (!seen.insert(index).second) continue;
      const Expr high = extremes.Upper(index), low = extremes.Upper(Sub(Index(0), index));
      if (!high || !low) return nullptr;
      top = top ? Max(top, high) : high;
      negated_bottom = negated_bottom ? Max(negated_bottom, low) : low;
      if (top->size + negated_bottom->size > kMaxBoxSize) return nullptr;
    }
    size = Mul(size, Cast(Type::kF64, Max(Add(Add(top, negated_bottom), Index(1)), Index(0))));
  }
  return size;
}

}  // namespace

std::vector<Stmt> Regions(const Block& block) {
  std::vector<Stmt> regions;
  for (const Stmt& stmt : block) {
    if (As<For>(stmt) || As<Repeat>(stmt) || As<Contract>(stmt) || HostSite(stmt)) {
      regions.push_back(stmt);
    } else {
      ForEachBlock(stmt, [&](const Block& body) { Append(regions, Regions(body)); });
    }
  }
  return regions;
}

bool IsOptimized(const Stmt& region) {
  return Contains(Block{region}, [](const Stmt& s) {
    return IsScheduled(s) && !(As<For>(s) && As<For>(s)->cpu().in_order);
  });
}

Surroundings Surroundings::Of(const Stmt& stmt, const Layouts& layouts) {
  Effects effects = Effects::Of(stmt);
  Walk(Block{stmt}, [&](const Stmt& inner) {
    if (const Buffer own = DeclaredBuffer(inner)) effects.mentions.erase(own);
  });
  Surroundings found{effects.vars};
  for (const Buffer& buffer : effects.mentions) {
    (buffer->is_slot ? found.slots : buffer->rank ? found.arrays : found.scalars).insert(buffer);
    for (int d = 0; d < buffer->rank; ++d) {
      for (const Expr& e : {layouts.Of(buffer).shape[d], layouts.Stride(buffer, d)}) {
        Walk(e, [&](const Expr& part) {
          if (part->var) found.vars.insert(part->var);
        });
      }
    }
  }
  for (const Var& var : Accesses::Of({stmt}).vars) found.vars.erase(var);
  return found;
}

Expr Footprint(const Stmt& region, const Layouts& layouts) {
  if (As<For>(region) && Effects::Of(region).exits) return Number(Type::kF64, 0);
  const Accesses accesses = Accesses::Of({region});
  const Extremes extremes({region});
  std::map<Buffer, std::vector<const Access*>, ById> reads, writes;
  for (const Access& access : accesses.list) {
    if (!access.buffer->rank || accesses.own_memory.contains(access.buffer)) continue;
    if (access.writes) writes[access.buffer].push_back(&access);
    if (!access.writes || access.reduce) reads[access.buffer].push_back(&access);
  }
  Expr bytes = Number(Type::kF64, 0);
  for (const auto* side : {&reads, &writes}) {
    for (const auto& [array, list] : *side) {
      const Expr whole = extremes.UpperProduct(layouts.Of(array).shape);
      const Expr box = BoxSize(list, extremes);
      const Expr size = whole && box ? Apply(Op::kPickMin, {whole, box}) : whole ? whole : box;
      if (size) bytes = Add(bytes, Mul(size, Number(Type::kF64, ByteSize(array->type))));
    }
  }
  return bytes;
}

}  // namespace docc
