// C for operations on GNU vectors. Each takes its instruction from the target's table in
// codegen/isa, and falls back on portable C if the table has none.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/codegen/c/unit.h"

namespace docc {

// All vectors of a loop have the same number of lanes. A vector of booleans is a mask: each lane is
// all ones or all zeros, and as wide as it takes to fill a register, up to 8 bytes.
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
  // A mask of the first `count` lanes. `count` is a positive i64, and may exceed the lanes.
  std::string FirstLanes(const std::string& count);

  // `address` is that of the first lane. Lanes outside a mask, if there is one, touch no memory.
  std::string Load(Type type, const std::string& address, const std::string& mask);
  std::string Store(Type type, const std::string& address, const std::string& mask,
                    const std::string& value);

  // Stores several masks as bools at once. They must have Cpu::bools_per_store lanes in all.
  std::string StoreBools(const std::string& address, const std::vector<std::string>& masks);
  // A masked load and store, of lanes that lie `stride` elements apart.
  std::string LoadSome(Type type, const std::string& address, const std::string& stride,
                       const std::string& mask);
  std::string StoreSome(Type type, const std::string& address, const std::string& stride,
                        const std::string& mask, const std::string& value);
  // Loads lanes that lie `stride` elements apart, starting at `array[offset]`.
  std::string LoadStrided(Type type, const std::string& array, const std::string& offset,
                          const std::string& stride);

  // A non-temporal store if the C condition `large` holds and the address is aligned, and otherwise
  // an ordinary one.
  std::string Stream(Type type, const std::string& address, const std::string& large,
                     const std::string& value);

  // The root operation of `e`, applied to these vectors.
  std::string Operation(const Expr& e, const std::vector<std::string>& operands);

  // Computes a math function of scalars by its vector form, so that a loop's scalar tail rounds as
  // its vector steps do. Nothing if there is no such form.
  std::optional<std::string> LibraryFunctionOnScalars(const Expr& e,
                                                      const std::vector<std::string>& operands);

 private:
  Type Stored(Type type) const { return type == Type::kBool ? mask_type_ : type; }
  int Bytes(Type type) const { return lanes_ * ByteSize(Stored(type)); }
  // The signed integer of the same size.
  static Type BitsOf(Type type) { return IntegerOfSize(ByteSize(type), false); }
  // A vector of one of C's own types, which is what builtins take.
  std::string RawVector(const std::string& element, int bytes);

  // The instruction table's row for vectors of this size, or null.
  const isa::Instruction* Find(isa::Operation operation, Type type, int bytes) const;
  const isa::Instruction* Find(isa::Operation operation, Type type) const {
    return Find(operation, type, Bytes(type));
  }
  // A statement of inline assembly, with `registers` as the constraint on all operands.
  std::string Assembly(std::string_view text, std::string_view registers, const std::string& result,
                       const std::vector<std::string>& operands) const;
  // Statements that declare the vector `r`, and compute it with the row's assembly.
  std::string IntoR(const isa::Instruction& row, Type type,
                    const std::vector<std::string>& operands);
  // The mask `m` as the operand of a masked load or store.
  std::string MaskOperand(Type type);
  // The mask with lanes as wide as those of the type, which is what Blend takes.
  std::string MaskFor(Type type, const std::string& mask);
  std::string Blend(Type type, const std::string& mask, const std::string& a, const std::string& b);
  // An integer with a bit for each byte of the mask `m`, if the table has an instruction for that.
  std::optional<std::string> MaskAsBits();
  // The mask of the bytes that are not zero.
  std::string MaskOfBytes(const std::string& bytes);
  std::string BytesOfMask(const std::string& mask);
  // Runs `statement` for each lane `l` that is set in the mask `m`. If all are set and the stride
  // `s` is 1, it may run `if_all_adjacent` once instead.
  std::string ForActiveLanes(const std::string& if_all_adjacent, const std::string& statement);
  std::string Helper(const Expr& e, const std::vector<std::string>& operands,
                     const std::function<std::string()>& body, const std::string& variant = "");
  std::string LaneByLane(const Expr& e);

  // In simd_conversions.cc.
  std::string Convert(const Expr& cast, const std::string& vector);
  // From one integer type to another.
  std::string Resize(Type from, Type to, std::string vector);
  std::string ConvertNumber(Type from, Type to, const std::string& vector);
  // The table's row, or null.
  const isa::Conversion* FindConversion(Type from, Type to) const;
  // The conversion in inline assembly, if the table has that.
  std::optional<std::string> ConvertAtOnce(Type from, Type to, const std::string& vector);
  const isa::Instruction* FindByteShuffle(Type type) const;
  std::string LowBytes(Type from, int narrow, const std::vector<std::string>& vectors);
  std::string WideIntegerToDouble(Type from, const std::string& vector);
  std::string InRegister(Type type, const std::string& vector);
  std::string FromRegister(Type type, const std::string& whole);
  std::string WidenHalf(const std::string& vector);
  std::string RoundToHalf(const std::string& vector);
  std::string RoundToBf16(const std::string& vector);

  // In simd_integers.cc.
  std::string IntegerOperation(const Expr& e, const std::vector<std::string>& operands);
  std::string MultiplyHigh(const Expr& e);
  std::string DivideAsFloats(const Expr& e);

  std::string RealOperation(const Expr& e, const std::vector<std::string>& operands);
  std::string LibraryFunction(const Expr& e);
  std::string RoutineCall(const Expr& e);

  Unit& unit_;
  int lanes_;
  Type mask_type_;
};

}  // namespace docc
