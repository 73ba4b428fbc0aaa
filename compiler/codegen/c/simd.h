// C for operations on GNU vectors. All that depends on the instruction set is behind this header.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/codegen/c/unit.h"

namespace docc {

// All vectors of a loop have the same number of lanes. Booleans are masks: all ones or all zeros,
// in lanes that fill a register.
class Simd {
 public:
  Simd(Unit& unit, int lanes);

  int lanes() const { return lanes_; }
  std::string TypeName(Type type);

  std::string Splat(Type type, const std::string& scalar);
  std::string FromLanes(Type type, const std::function<std::string(int)>& lane);
  std::string Lane(Type type, const std::string& vector, int lane) const;
  std::string Reverse(Type type, const std::string& vector);
  std::string Select(Type type, const std::string& mask, const std::string& a,
                     const std::string& b);
  // Lane l is lane source(l) of the lanes of `a` followed by those of `b`.
  std::string Shuffle(Type type, const std::string& a, const std::string& b,
                      const std::function<int(int)>& source);
  std::string Any(const std::string& mask);
  // A mask of the first `count` lanes, for a positive i64.
  std::string FirstLanes(const std::string& count);

  // `address` is that of the first lane. Lanes outside a mask, if there is one, touch no memory.
  std::string Load(Type type, const std::string& address, const std::string& mask);
  std::string Store(Type type, const std::string& address, const std::string& mask,
                    const std::string& value);

  // One store of masks that have 16 lanes together, on AVX2.
  std::string StoreTruths(const std::string& address, const std::vector<std::string>& masks);
  // Lanes that lie `stride` elements apart, from `array[offset]` on.
  std::string LoadStrided(Type type, const std::string& array, const std::string& offset,
                          const std::string& stride);

  // A store that goes past the caches if `large` holds and the address is aligned.
  std::string Stream(Type type, const std::string& address, const std::string& large,
                     const std::string& value);

  // The operation at the top of `e`, applied to these vectors.
  std::string Operation(const Expr& e, const std::vector<std::string>& operands);

  // For scalar code that must round as the vector code beside it does.
  std::optional<std::string> LibraryFunctionOnScalars(const Expr& e,
                                                      const std::vector<std::string>& operands);

 private:
  Type Stored(Type type) const { return type == Type::kBool ? mask_type_ : type; }
  int Bytes(Type type) const { return lanes_ * ByteSize(Stored(type)); }
  // The letter for an integer's size in the names of x86 instructions.
  static std::string SizeLetter(Type type) { return {" bw d   q"[ByteSize(type)]}; }
  std::string RawVector(const std::string& element, int bytes);
  // The constraint for a vector register in inline assembly.
  std::string RegisterClass() const;
  // The mask with lanes as wide as those of the type, which is what Blend takes.
  std::string MaskFor(Type type, const std::string& mask);
  std::string Blend(Type type, const std::string& mask, const std::string& a, const std::string& b);
  // The mask of the bytes that are not zero.
  std::string Truths(const std::string& bytes);
  std::string Helper(const Expr& e, const std::vector<std::string>& operands,
                     const std::function<std::string()>& body, const std::string& variant = "");
  std::string LaneByLane(const Expr& e);

  // In simd_conversions.cc.
  std::string Convert(const Expr& cast, const std::string& vector);
  // From one integer type to another.
  std::string Resize(Type from, Type to, std::string vector);
  std::string ConvertNumber(Type from, Type to, const std::string& vector);
  // Whether one instruction can take a vector of the one type to a vector of the other.
  bool HasConversion(Type from, Type to) const;
  std::string ConvertWith(const std::string& instruction, Type from, Type to,
                          const std::string& vector);
  std::string LowBytes(Type from, int narrow, const std::vector<std::string>& vectors);
  std::string WideIntegerToDouble(Type from, const std::string& vector);
  std::string InRegister(Type type, const std::string& vector);
  std::string FromRegister(Type type, const std::string& whole);
  std::string WidenHalf(const std::string& vector);
  std::string RoundToHalf(const std::string& vector);
  std::string RoundToBrain(const std::string& vector);

  // In simd_integers.cc.
  std::string IntegerOperation(const Expr& e, const std::vector<std::string>& operands);
  std::string WithInstruction(const std::string& instruction, Type type);
  std::string MultiplyHigh(Type type);

  std::string RealOperation(const Expr& e, const std::vector<std::string>& operands);
  std::string LibraryFunction(const Expr& e);
  std::string RoutineCall(const Expr& e);

  Unit& unit_;
  int lanes_;
  Type mask_type_;
};

}  // namespace docc
