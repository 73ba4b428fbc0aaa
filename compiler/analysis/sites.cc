#include "compiler/analysis/sites.h"

#include "compiler/ir/walk.h"

namespace docc {
namespace {

void Add(const Block& block, Sites& sites) {
  Walk(block, [&](const Stmt& stmt) {
    if (const Check* check = As<Check>(stmt)) sites.checks.insert(check->site);
    if (const std::optional<int> site = HostSite(stmt)) sites.host_calls.insert(*site);
  });
}

// A call of one of the module's functions counts as running all of them, again and again.
class Search {
 public:
  Search(const Module& module, const std::set<int>& marked) : marked_(marked) {
    for (size_t k = 0; k + 1 < module.functions.size(); ++k)
      Append(callees_, module.functions[k].body);
    callees_have_mark_ = HasMark(callees_);
  }

  // Returns whether a marked call may have happened by the end of the block.
  bool Visit(const Block& block, bool is_after) {
    for (const Stmt& stmt : block) {
      const bool repeats = As<For>(stmt) || As<Repeat>(stmt) || IsModuleCall(stmt);
      if (is_after || (repeats && HasMark({stmt}))) {
        Add({stmt}, found);
        if (Contains({stmt}, IsModuleCall)) Add(callees_, found);
        is_after = true;
      } else if (!repeats) {
        ForEachBlock(stmt, [&](const Block& inner) { is_after |= Visit(inner, false); });
        is_after |= IsMarked(stmt);
      }
    }
    return is_after;
  }

  Sites found;

 private:
  bool IsMarked(const Stmt& stmt) const { return marked_.contains(HostSite(stmt).value_or(-1)); }
  bool HasMark(const Block& block) const {
    return Contains(block, [&](const Stmt& stmt) {
      return IsMarked(stmt) || (callees_have_mark_ && IsModuleCall(stmt));
    });
  }

  const std::set<int>& marked_;
  Block callees_;
  bool callees_have_mark_ = false;
};

}  // namespace

Sites SitesOf(const Module& module) {
  Sites sites;
  for (const Function& function : module.functions) Add(function.body, sites);
  return sites;
}

Sites SitesAfter(const Module& module, const std::set<int>& host_calls) {
  Search search(module, host_calls);
  search.Visit(module.entry().body, false);
  return search.found;
}

}  // namespace docc
