#include <algorithm>

#include "compiler/analysis/accesses.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/symbolic/prover.h"
#include "compiler/transforms/rename.h"

namespace docc {
namespace {

// Whether each iteration has an element of its own, which it reads in `from` before it writes `to`.
bool MapsInPlace(const For& loop, const Buffer& from, const Buffer& to) {
  const std::vector<const For*> nest = PerfectNest(loop);
  const Block& body = nest.back()->body;
  if (HasLoop(body)) return false;
  std::optional<std::vector<Expr>> element;
  bool written = false;
  for (const Access& access : Accesses::Of(body).list) {
    if (access.buffer != from && access.buffer != to) continue;
    if (!element) element = access.indices;
    if (!Same(*element, access.indices) || (access.buffer == from && written)) return false;
    written |= access.buffer == to;
  }
  return element && std::ranges::all_of(nest, [&](const For* each) {
           return std::ranges::count(*element, each->var, &ExprNode::var);
         });
}

Block Reuse(Block block, const Facts& facts, const BufferSet& pinned) {
  std::map<Buffer, size_t, ById> declared, last_use;
  std::vector<BufferSet> mentions;
  for (size_t k = 0; k < block.size(); ++k) {
    const Alloc* alloc = As<Alloc>(block[k]);
    if (alloc && alloc->buffer->rank) declared[alloc->buffer] = k;
    for (const Buffer& buffer : mentions.emplace_back(Effects::Of(block[k]).mentions))
      last_use[buffer] = k;
  }
  // Goes backwards, so that a chain of results ends up in one buffer. The pass "temporaries" has
  // put each allocation just in front of its first user.
  for (size_t k = block.size(); k-- > 1;) {
    const Alloc* result = block[k - 1] ? As<Alloc>(block[k - 1]) : nullptr;
    if (!result || !block[k] || !As<For>(block[k]) || !mentions[k].contains(result->buffer))
      continue;
    for (const Buffer& operand : mentions[k]) {
      const Buffer to = result->buffer;
      if (operand == to || !declared.contains(operand) || pinned.contains(operand) ||
          last_use[operand] != k)
        continue;
      const size_t at = declared.at(operand);
      const std::vector<Expr> shape = As<Alloc>(block[at])->shape;
      auto equal = [&](const Expr& a, const Expr& b) { return ProveEqual(facts, a, b); };
      if (operand->type != to->type || !std::ranges::equal(shape, result->shape, equal) ||
          !MapsInPlace(*As<For>(block[k]), operand, to)) {
        continue;
      }
      block[at] = MakeStmt(Alloc{to, shape}, block[at]->location);
      block[k - 1] = nullptr;
      for (size_t m = at + 1; m <= k; ++m) {
        if (!block[m] || !mentions[m].contains(operand)) continue;
        block[m] = Redirect({block[m]}, operand, to)[0];
        mentions[m].insert(to);
      }
      break;
    }
  }
  std::erase(block, nullptr);
  return block;
}

}  // namespace

void ReuseBuffers(Function& function, const Options&) {
  const BufferSet pinned = AddressTaken(function.body);
  function.body = RewriteTopDown(
      function.body, Facts::AtEntry(function),
      [&](const Block& block, const Facts& facts) { return Reuse(block, facts, pinned); });
}

}  // namespace docc
