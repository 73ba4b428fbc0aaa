#include "compiler/codegen/c/undo.h"

#include <algorithm>
#include <span>

#include "compiler/analysis/effects.h"

namespace docc {
namespace {

constexpr int kAllArrays = -1;

bool MayFail(const Stmt& stmt) { return Effects::Of(stmt).checks > 0; }

// Whether the statement's stores are not written one at a time, as statements of the entry.
bool WritesInBulk(const Stmt& stmt) {
  const For* loop = As<For>(stmt);
  return As<Call>(stmt) || As<Contract>(stmt) ||
         (loop && (loop->cpu().parallel || loop->cpu().parallel_inner || loop->cpu().lanes > 1));
}

}  // namespace

UndoText::UndoText(const Module& module, Unit& unit, Code& code)
    : module_(module), unit_(unit), code_(code) {
  const Function& entry = module.entry();
  if (entry.undo == Undo::kNothing) return;
  for (const Param& param : entry.params) {
    if (param.buffer) params_[param.position] = param.buffer;
  }
  // The fields of the heap are views too, but have no aliases.
  for (const Function& function : module.functions) {
    Walk(function.body, [&](const Stmt& stmt) {
      const View* view = As<View>(stmt);
      if (entry.undo == Undo::kAll && view && !view->buffer->aliases.empty())
        views_.insert(view->buffer);
    });
  }
  Plan(entry.body, false);
  for (auto& [position, flag] : flags_)
    code.Line(Fill("int $0 = 1;", {flag = unit.names.Fresh("announces")}));
}

void UndoText::Plan(const Block& block, bool may_fail_later) {
  for (auto at = block.rbegin(); at != block.rend(); ++at) {
    const Stmt& stmt = *at;
    const bool may_fail = may_fail_later || MayFail(stmt);
    if (may_fail && (As<Store>(stmt) || WritesInBulk(stmt))) {
      for (const int position : positions_[stmt] = PositionsWrittenBy(stmt)) flags_[position];
    } else if (may_fail) {
      const bool repeats = As<For>(stmt) || As<Repeat>(stmt);
      ForEachBlock(stmt, [&](const Block& inner) { Plan(inner, repeats || may_fail_later); });
    }
    may_fail_later = may_fail;
  }
}

std::vector<int> UndoText::PositionsWrittenBy(const Stmt& stmt) const {
  BufferSet written = Effects::Of(stmt).writes;
  // A callee may also write arrays that it finds on the heap.
  if (Contains({stmt}, IsModuleCall)) {
    for (const Function& callee : std::span(module_.functions).first(module_.functions.size() - 1))
      written.merge(Effects::Of(callee.body).writes);
  }
  if (std::ranges::any_of(written, [&](const Buffer& each) { return views_.contains(each); }))
    return {kAllArrays};
  std::vector<int> positions;
  for (const auto& [position, param] : params_) {
    if (std::ranges::any_of(written, [&](const Buffer& each) { return MayAlias(each, param); }))
      positions.push_back(position);
  }
  return positions;
}

void UndoText::Announce(const Stmt& stmt, const ScalarText& text) {
  const auto found = positions_.find(stmt);
  if (found == positions_.end()) return;
  const Store* store = As<Store>(stmt);
  for (const int position : found->second) {
    const bool is_element = store && position != kAllArrays && store->buffer == params_[position];
    const std::string element = is_element ? text.Element(store->buffer, store->indices) : "";
    code_.Line(
        Fill("if (unlikely($0)) $0 = $1(context, $2, $3);",
             {flags_.at(position), unit_.prelude.Service("remember"), std::to_string(position),
              is_element ? Fill("&$0, sizeof $0", {element}) : "0, 0"}));
  }
}

}  // namespace docc
