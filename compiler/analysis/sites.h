// Which checks and host calls a module has, and which of them can follow certain host calls.
#pragma once

#include <set>

#include "compiler/ir/stmt.h"

namespace docc {

struct Sites {
  std::set<int> checks, host_calls;
};

Sites SitesOf(const Module& module);

// Those that may be reached after a host call with one of these sites. No pass changes the answer,
// as nothing moves across a host call.
Sites SitesAfter(const Module& module, const std::set<int>& host_calls);

}  // namespace docc
