// Where the elements of each array of a function lie.
#pragma once

#include <map>
#include <set>

#include "compiler/ir/stmt.h"

namespace docc {

class Layouts {
 public:
  explicit Layouts(const Function& function);

  // Learns of the arrays that new statements declare.
  void Learn(const Block& block);
  void Learn(const Function& function);

  const Layout& Of(const Buffer& array) const;
  Expr Stride(const Buffer& array, int dimension) const;
  // The elements between the start of the array and the one that the subscripts name.
  Expr Offset(const Buffer& array, const std::vector<Expr>& indices) const;

  // The elements by which an access moves when `var` grows by one, or null if that varies.
  Expr Step(const Buffer& array, const std::vector<Expr>& indices, const Var& var) const;

  // The condition under which the subscripts name an element of the array.
  Expr InBounds(const Buffer& array, const std::vector<Expr>& indices) const;
  // Whether even an access within bounds may be invalid: a view of an unbound slot has no memory.
  bool MayLackMemory(const Buffer& array) const { return views_.contains(array); }

 private:
  std::set<Buffer, ById> views_;
  std::map<Buffer, Layout, ById> layouts_;
};

}  // namespace docc
