// Elements as the user may have written them, for a frontend to find in the source.
#pragma once

#include <string>

#include "compiler/analysis/accesses.h"

namespace docc {

struct Element {
  std::string name;
  std::vector<std::string> subscripts;  // In the order of memory.
  int position = -1;                    // Of a parameter.
  bool writes = false;
  Location location;
};

class Spelling {
 public:
  // `written` has the locations of the user's own loops. A subscript that depends on the counter of
  // any other loop is shown as a colon.
  Spelling(const Function& function, const std::set<Location>& written);

  Element operator()(const Access& access) const;

 private:
  std::string operator()(const Expr& e, int level = 0) const;
  std::string Sum(const Expr& index) const;
  Expr Expanded(const Expr& e) const;

  std::map<Var, std::string, ById> extents_;
  std::map<Buffer, int, ById> positions_;
  Substitution unnamed_;
  VarSet hidden_counters_;
};

}  // namespace docc
