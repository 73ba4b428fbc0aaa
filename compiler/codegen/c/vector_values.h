// C for the expressions and stores in a vector loop.
#pragma once

#include <functional>
#include <string>

#include "compiler/analysis/lanes.h"
#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/simd.h"

namespace docc {

// One of the vectors in a step, and those of its lanes that are at work. No mask means all.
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

  // Whether the stores fill the two halves of pairs, such as complex numbers, that lie side by
  // side.
  bool AreHalves(const Store& first, const Store& second) const;
  // Writes such stores for all lanes, as whole vectors. `lets` may be computed again in their
  // place.
  void WriteHalves(const Store& first, const Store& second, int copy, const Substitution& lets);

 private:
  // Where the lanes of an access lie.
  struct Place {
    int64_t step;  // 0 unless it is a known constant.
    std::function<std::string(int)> element;
  };

  Place Locate(const Buffer& array, const std::vector<Expr>& indices, const Copy& copy);
  std::string LoadLanes(const Expr& load, const Copy& copy);
  // For a load of one half of pairs that lie side by side, the load of the first half. Else null.
  Expr StartOfPair(const Expr& e) const;
  // The two values in turn, from that of `lane` on, if one formula on whole pairs gives them.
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
