// C that announces the writes to the caller's arrays, for an entry whose failure may be undone.
//
// A scalar store announces its element, so that a call which changes little of a large array stays
// cheap. Vector and parallel loops, products and calls announce the whole array before they start.
#pragma once

#include <map>

#include "compiler/codegen/c/scalar.h"

namespace docc {

class UndoText {
 public:
  // Declares a flag for each array, which says whether the host still wants to hear of its writes.
  UndoText(const Module& module, Unit& unit, Code& code);

  // Writes what must come before this statement of the entry.
  void Announce(const Stmt& stmt, const ScalarText& text);

 private:
  void Plan(const Block& block, bool may_fail_later);
  std::vector<int> PositionsWrittenBy(const Stmt& stmt) const;

  const Module& module_;
  Unit& unit_;
  Code& code_;
  std::map<int, Buffer> params_;  // The arrays, by their positions.
  BufferSet views_;               // Those that may be of arrays behind slots.
  std::map<Stmt, std::vector<int>> positions_;
  std::map<int, std::string> flags_;
};

}  // namespace docc
