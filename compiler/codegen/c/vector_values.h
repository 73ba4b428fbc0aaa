// C for the expressions and stores in a vector loop.
#pragma once

#include <functional>
#include <string>

#include "compiler/analysis/lanes.h"
#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/simd.h"

namespace docc {

// One of the vectors in a step of an unrolled loop, and the mask of its active lanes ("" for all).
struct Copy {
  int number;
  std::string mask;
};

class VectorValues {
 public:
  VectorValues(const For& loop, Simd& simd, Unit& unit, Code& code);

  const Lanes& lanes() const { return lanes_; }
  const std::map<Buffer, Op, ById>& reductions() const { return reductions_; }
  // Whether the scalar has a value in each lane.
  bool IsInLanes(const Buffer& buffer) const {
    return lanes_.IsPrivate(buffer) || reductions_.contains(buffer);
  }

  template <typename T>
  std::string Name(const T& named, int copy) {
    return unit_.names(named) + std::to_string(copy);
  }
  void Declare(Type type, const std::string& name, const std::string& value);
  std::string Temporary(Type type, const std::string& value);

  std::string Value(const Expr& e, const Copy& copy);
  // With `keep` false, a scalar's lanes outside the mask may be overwritten.
  void Write(const Store& store, const Copy& copy, bool keep);

  // Writes a store of bools for all copies at once, if it can.
  bool WriteBools(const Store& store, const std::vector<Copy>& copies);

  // Whether the stores write the first and second elements of consecutive pairs, such as the parts
  // of complex numbers.
  bool AreHalves(const Store& first, const Store& second) const;
  // Writes two such stores as whole, unmasked vectors. The variables in `lets` may be replaced by
  // their definitions.
  void WriteHalves(const Store& first, const Store& second, int copy, const Substitution& lets);

 private:
  // The stride between the lanes of an access, and C for each lane's element.
  struct Place {
    int64_t step;  // 0 unless it is a known constant.
    std::function<std::string(int)> element;
  };

  Place Locate(const Buffer& array, const std::vector<Expr>& indices, const Copy& copy);
  std::string LoadLanes(const Expr& load, const Copy& copy);
  // For a load of either element of consecutive pairs, the load of the first element. Else null.
  Expr StartOfPair(const Expr& e) const;
  // The vector {even, odd, even, odd, ...} for the iterations from `lane` on, if it can be computed
  // on whole pairs, without separating their elements.
  std::optional<std::string> Interleaved(const Expr& even, const Expr& odd, int copy, int lane);
  Expr Written(const Store& store) const;
  std::string Stored(const Store& store, const Copy& copy) { return Value(Written(store), copy); }
  void Scatter(const Store& store, const Copy& copy);
  std::string Reversed(const std::string& mask);

  const For& loop_;
  Simd& simd_;
  Unit& unit_;
  Code& code_;
  ScalarText scalar_;
  Lanes lanes_;
  std::map<Buffer, Op, ById> reductions_;
};

}  // namespace docc
