#include "compiler/analysis/effects.h"
#include "compiler/passes/loops/passes.h"
#include "compiler/transforms/storage.h"

namespace docc {
namespace {

// The If with the allocation in the one branch that uses it.
std::optional<Stmt> IntoBranch(const Stmt& alloc, const Stmt& stmt) {
  If branch = *As<If>(stmt);
  const Buffer& buffer = As<Alloc>(alloc)->buffer;
  const bool in_then = Effects::Of(branch.then_body).mentions.contains(buffer);
  const bool in_else = Effects::Of(branch.else_body).mentions.contains(buffer);
  if (in_then == in_else || Reads(branch.condition, buffer)) return std::nullopt;
  Block& arm = in_then ? branch.then_body : branch.else_body;
  arm.insert(arm.begin(), alloc);
  return MakeStmt(std::move(branch), stmt->location);
}

std::optional<Stmt> MoveInto(const Stmt& alloc, const Stmt& last_user, bool only_user,
                             const Facts& facts) {
  if (As<If>(last_user) && only_user) return IntoBranch(alloc, last_user);
  if (!As<For>(last_user)) return std::nullopt;
  const std::optional<Stmt> shrunk = only_user ? Shrink(alloc, last_user) : std::nullopt;
  return shrunk ? shrunk : Privatize(alloc, last_user, facts);
}

Block SinkAllocations(Block block, const Facts& facts, const BufferSet& pinned) {
  std::map<Buffer, std::vector<size_t>, ById> users;
  for (size_t k = 0; k < block.size(); ++k) {
    for (const Buffer& buffer : Effects::Of(block[k]).mentions) users[buffer].push_back(k);
  }
  // An allocation that stays in this block goes just in front of its first user.
  std::vector<Block> in_front(block.size());
  for (Stmt& stmt : block) {
    const Alloc* alloc = As<Alloc>(stmt);
    if (!alloc || alloc->buffer->is_slot || !users.contains(alloc->buffer)) continue;
    const std::vector<size_t>& at = users[alloc->buffer];
    const std::optional<Stmt> inside =
        pinned.contains(alloc->buffer) ? std::nullopt
                                       : MoveInto(stmt, block[at.back()], at.size() == 1, facts);
    if (inside) block[at.back()] = *inside;
    if (!inside || at.size() > 1) in_front[at.front()].push_back(stmt);
    stmt = nullptr;
  }
  Block ordered;
  for (size_t k = 0; k < block.size(); ++k) {
    Append(ordered, in_front[k]);
    if (block[k]) ordered.push_back(block[k]);
  }
  return ordered;
}

}  // namespace

void ShrinkTemporaries(Function& function, const Options&) {
  const BufferSet pinned = AddressTaken(function.body);
  function.body = RewriteTopDown(function.body, Facts::AtEntry(function),
                                 [&](const Block& block, const Facts& facts) {
                                   return SinkAllocations(block, facts, pinned);
                                 });
}

}  // namespace docc
