// The part of Simd that loads and stores.

#include "compiler/analysis/lanes.h"
#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/c/simd.h"

namespace docc {
namespace {

using std::string;
using std::to_string;

Type FloatLike(Type type) { return ByteSize(type) == 8 ? Type::kF64 : Type::kF32; }

}  // namespace

string Simd::MaskOfBytes(const string& bytes) {
  return Fill("(($0)($1 != 0))", {TypeName(mask_type_), Resize(Type::kU8, mask_type_, bytes)});
}

string Simd::BytesOfMask(const string& mask) {
  return Resize(mask_type_, Type::kU8, "(" + mask + " & 1)");
}

// Left to itself, gcc would keep an address for each lane across the iterations, on the stack. The
// empty statements hide from it that the addresses of the groups of four are related.
string Simd::LoadStrided(Type type, const string& array, const string& offset,
                         const string& stride) {
  if (type == Type::kBool) return MaskOfBytes(LoadStrided(Type::kU8, array, offset, stride));
  const string v = TypeName(type), pointer = "const " + ElementType(type) + "* p";
  auto lane = [](int l) { return Fill("p$0[$1 * s]", {to_string(l / 4), to_string(l % 4)}); };
  auto group = [&](int k) {
    return Fill("__asm__(\"\" : \"+r\"(at));\n  $0$1 = p + at;\n  ", {pointer, to_string(k)});
  };
  // With many lanes, even one address for each group would not fit the registers. So each group is
  // loaded before the next one's address is computed, into parts that fill 16 bytes.
  auto in_parts = [&] {
    const int count = 16 / ByteSize(type), parts = lanes_ / count;
    string text = Fill("union { $0 all; $1 parts[$2]; } r;\n  $1 a = {0};\n  p += at;\n  ",
                       {v, Simd(unit_, count).TypeName(type), to_string(parts)});
    for (int l = 0; l < lanes_; ++l) {
      text += Fill("a[$0] = p[$1 * s];\n  ", {to_string(l % count), to_string(l % 4)});
      if (l % 4 == 3) {
        text += Fill("p += 4 * s;\n  __asm__(\"\" : \"+r\"(p), \"+$0\"(a));\n  ",
                     {string(unit_.isa.registers)});
      }
      if ((l + 1) % count == 0) text += Fill("r.parts[$0] = a;\n  ", {to_string(l / count)});
    }
    return text + "return r.all;";
  };
  auto body = [&] {
    if (InsertsFromMemory(type, lanes_) && !unit_.isa.registers.empty()) return in_parts();
    return Join((lanes_ + 3) / 4, group, "at += 4 * s;\n  ") + "return " + FromLanes(type, lane) +
           ";";
  };
  return unit_.prelude.Function(v, "strided_load_" + v, pointer + ", i64 at, i64 s", body) + "(" +
         Join({array, offset, stride}) + ")";
}

string Simd::MaskOperand(Type type) {
  return Fill("($0)$1", {RawVector(ByteSize(type) == 8 ? "long long" : "int", Bytes(type)),
                         MaskFor(type, "m")});
}

string Simd::Load(Type type, const string& address, const string& mask) {
  if (type == Type::kBool) return MaskOfBytes(Load(Type::kU8, address, mask));
  const string v = TypeName(type);
  if (mask.empty()) return Fill("(($0)*(const $0u*)($1))", {v, address});
  const isa::Instruction* row = Find(isa::kMaskedLoad, BitsOf(type));
  if (!row) return LoadSome(type, address, "1", mask);
  const string parameters = Fill("const $0* p, $1 m", {ElementType(type), TypeName(Type::kBool)});
  auto body = [&] {
    const string load = isa::Expand(
        *row,
        {{"address", "p"}, {"mask", MaskOperand(type)}, {"Floats", TypeName(FloatLike(type))}});
    return Fill("return ($0)$1;", {v, load});
  };
  return unit_.prelude.Function(v, "masked_load_" + v, parameters, body) + "(" + address + ", " +
         mask + ")";
}

string Simd::Store(Type type, const string& address, const string& mask, const string& value) {
  if (type == Type::kBool) return Store(Type::kU8, address, mask, BytesOfMask(value));
  const string v = TypeName(type);
  if (mask.empty()) return Fill("*($0u*)($1) = $2;", {v, address, value});
  const isa::Instruction* row = Find(isa::kMaskedStore, BitsOf(type));
  if (!row) return StoreSome(type, address, "1", mask, value);
  const string parameters =
      Fill("$0* p, $1 m, $2 a", {ElementType(type), TypeName(Type::kBool), v});
  auto body = [&] {
    return isa::Expand(*row, {{"address", "p"},
                              {"Floats", TypeName(FloatLike(type))},
                              {"mask", MaskOperand(type)},
                              {"a", "a"}}) +
           ";";
  };
  return unit_.prelude.Function("void", "masked_store_" + v, parameters, body) + "(" +
         Join({address, mask, value}) + ");";
}

// Loops over the mask's set bits, which mispredicts about once. A branch for each lane would
// mispredict often.
string Simd::ForActiveLanes(const string& if_all_adjacent, const string& statement) {
  const auto bits = MaskAsBits();
  if (!bits)
    return Fill("for (i64 l = 0; l < $0; ++l) if (m[l]) $1", {to_string(lanes_), statement});
  const int width = ByteSize(mask_type_);
  uint64_t all = 0;  // One bit for each lane.
  for (int l = 0; l < lanes_; ++l) all |= uint64_t{1} << l * width;
  return Fill(
      "u64 left = $0 & $1UL;\n  if (s == 1 && left == $1UL) $2\n"
      "  else for (; left; left &= left - 1) {\n"
      "    i64 l = (u64)__builtin_ctzll(left) / $3;\n    $4\n  }",
      {*bits, to_string(all), if_all_adjacent, to_string(width), statement});
}

string Simd::LoadSome(Type type, const string& address, const string& stride, const string& mask) {
  if (type == Type::kBool) return MaskOfBytes(LoadSome(Type::kU8, address, stride, mask));
  const string v = TypeName(type), element = ElementType(type);
  auto body = [&] {
    // Loading a vector just after storing its lanes stalls store forwarding, so this pays only with
    // many lanes.
    auto lane = [](int l) { return Fill("m[$0] ? p[$0 * s] : 0", {to_string(l)}); };
    if (lanes_ < 16) return "return " + FromLanes(type, lane) + ";";
    return Fill("union { $0 all; $1 lanes[$2]; } r = {0};\n  $3\n  return r.all;",
                {v, element, to_string(lanes_),
                 ForActiveLanes("return *(const " + v + "u*)p;", "r.lanes[l] = p[l * s];")});
  };
  const string parameters = Fill("const $0* p, i64 s, $1 m", {element, TypeName(Type::kBool)});
  return unit_.prelude.Function(v, "load_some_" + v, parameters, body) + "(" +
         Join({address, stride, mask}) + ")";
}

string Simd::StoreSome(Type type, const string& address, const string& stride, const string& mask,
                       const string& value) {
  if (type == Type::kBool) return StoreSome(Type::kU8, address, stride, mask, BytesOfMask(value));
  const string v = TypeName(type);
  auto body = [&] { return ForActiveLanes("*(" + v + "u*)p = a;", "p[l * s] = a[l];"); };
  const string parameters =
      Fill("$0* p, i64 s, $1 m, $2 a", {ElementType(type), TypeName(Type::kBool), v});
  return unit_.prelude.Function("void", "store_some_" + v, parameters, body) + "(" +
         Join({address, stride, mask, value}) + ");";
}

string Simd::Stream(Type type, const string& address, const string& large, const string& value) {
  const isa::Instruction* row = Find(isa::kStream, Type::kI8, Bytes(type));
  if (type == Type::kBool || !row) return Store(type, address, "", value);
  const string v = TypeName(type);
  const string stream = unit_.prelude.Function(
      "void", "stream_" + v, Fill("$0* p, _Bool large, $1 a", {ElementType(type), v}), [&] {
        return Fill(
            // One test covers both conditions: unless `large` holds, every bit of the address
            // counts as misaligned. The empty statement keeps gcc from splitting that test again.
            "u64 misfits = $1 | ((u64)large - 1);\n  __asm__(\"\" : \"+r\"(misfits));\n"
            "  if (__builtin_expect(((u64)p & misfits) != 0, 1)) *($0u*)p = a;\n"
            "  else __asm__(\"$2\" : \"=m\"(*($0*)p) : \"$3\"(a));",
            {v, to_string(Bytes(type) - 1), string(row->text),
             string(unit_.isa.RegistersOf(*row))});
      });
  return stream + "(" + Join({address, large, value}) + ");";
}

}  // namespace docc
