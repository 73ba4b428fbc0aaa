// What differs between the lanes when a loop runs several iterations at once, and what that costs.
#pragma once

#include <optional>

#include "compiler/analysis/layouts.h"
#include "compiler/ir/walk.h"
#include "compiler/target/target.h"

namespace docc {

class Lanes {
 public:
  Lanes(const For& loop, const Layouts& layouts);

  bool Varies(const Expr& e) const;
  // Whether each lane is one more than the last, as for the counter `i`, or `u8(i + n)`. Such a
  // vector is made in its own type, however wide the operands are.
  bool Counts(const Expr& e) const;
  // A scalar that the body declares has one value for each lane.
  bool IsPrivate(const Buffer& buffer) const { return privates_.contains(buffer); }

  // The stride between the lanes of an access, in elements. Null for a gather or a scatter.
  Expr Step(const Buffer& array, const std::vector<Expr>& indices) const;

  // The arrays that the body only reduces into, by scatters, as a histogram does.
  BufferSet Scattered() const;

  // The size in bytes of the widest value that needs a vector.
  int WidestValue() const;

  // The cycles that one pass through the body takes in vector code, or nothing if the code
  // generator has no vector form for it. Says nothing of dependences.
  std::optional<int> VectorCost(int lanes, const Cpu& cpu) const;
  int ScalarCost() const;

  // Whether each iteration of an innermost loop loads or stores lanes that are not neighbours in
  // memory. That is done one lane at a time, on every CPU.
  bool Gathers() const;
  // Whether the iterations left over after the last full vector should be one masked vector step,
  // rather than a scalar loop.
  bool PrefersMaskedEnd(int lanes, const Cpu& cpu) const;
  // If the body fills an array of bools, how many vectors should be stored at once. Otherwise 1.
  int VectorsPerStoreOfBools(int lanes, const Cpu& cpu) const;
  // Whether lanes may leave a loop in the body at different times.
  bool Diverges() const;

 private:
  // Visits the nodes that are computed as vectors, with a store in the form of a load.
  void ForEachVector(const std::function<void(const Expr&, bool stored)>& visit) const;
  // Whether the value depends on the lane by more than the counter.
  bool IsIrregular(const Expr& e) const;
  bool HasVectorForm() const;
  bool CanReplayChecks() const;

  const For& loop_;
  const Layouts& layouts_;
  VarSet varying_;  // The variables that differ between lanes, besides the counter.
  BufferSet privates_;
};

// If the divisor is a constant power of two, the shift that divides by it.
std::optional<int> ShiftFor(const Expr& divisor);

// Whether a strided load puts each element from memory into its lane with one instruction.
inline bool InsertsFromMemory(Type type, int lanes) { return ByteSize(type) <= 2 && lanes >= 16; }

// Whether the CPU computes this node for all lanes at once, rather than for one after another.
bool HasVectorInstruction(const Expr& e, const Cpu& cpu);

}  // namespace docc
