#include "compiler/ir/op.h"

#include <iterator>

namespace docc {
namespace {

constexpr int kNumbers = kIntegers | kFloats;
constexpr int kBits = kBools | kIntegers;
constexpr int kAll = kBools | kNumbers;

constexpr OpInfo kOps[] = {
    {"const", 0, kAll, false, 0},
    {"var", 0, kAll, false, 0},
    {"load", 0, kAll, false, 1},
    {"cast", 1, kAll, false, 1},
    {"select", 3, kAll, false, 1},
    {"neg", 1, kNumbers, false, 1},
    {"abs", 1, kNumbers, false, 1},
    {"not", 1, kBits, false, 1},
    {"add", 2, kNumbers, false, 1},
    {"sum", 2, kFloats, false, 1},
    {"sub", 2, kNumbers, false, 1},
    {"mul", 2, kNumbers, false, 1},
    {"div", 2, kFloats, false, 6},
    {"floordiv", 2, kNumbers, false, 12},
    {"mod", 2, kNumbers, false, 12},
    {"pow", 2, kNumbers, false, 60},
    {"min", 2, kNumbers, false, 2},
    {"max", 2, kNumbers, false, 2},
    {"pickmin", 2, kFloats, false, 1},
    {"pickmax", 2, kFloats, false, 1},
    {"and", 2, kBits, false, 1},
    {"or", 2, kBits, false, 1},
    {"xor", 2, kBits, false, 1},
    {"shl", 2, kIntegers, false, 1},
    {"shr", 2, kIntegers, false, 1},
    {"eq", 2, kAll, true, 1},
    {"ne", 2, kAll, true, 1},
    {"lt", 2, kNumbers, true, 1},
    {"le", 2, kNumbers, true, 1},
    {"add_overflows", 2, kIntegers, true, 1},
    {"sub_overflows", 2, kIntegers, true, 1},
    {"mul_overflows", 2, kIntegers, true, 2},
    {"mul_high", 2, kIntegers, false, 2},
    {"bit_length", 1, kIntegers, false, 2},
    {"multiplier", 1, kIntegers, false, 40},
    {"fma", 3, kFloats, false, 1},
    {"sqrt", 1, kFloats, false, 10},
    {"floor", 1, kFloats, false, 1},
    {"ceil", 1, kFloats, false, 1},
    {"trunc", 1, kFloats, false, 1},
    {"rint", 1, kFloats, false, 1},
    {"copysign", 2, kFloats, false, 2},
    {"mantissa", 1, kFloats, false, 8},
    {"exponent", 1, kFloats, false, 8},
    {"fmod", 2, kFloats, false, 40},
    {"nextafter", 2, kFloats, false, 15},
    {"atan2", 2, kFloats, false, 60},
    {"hypot", 2, kFloats, false, 40},
    {"exp", 1, kFloats, false, 25},
    {"exp2", 1, kFloats, false, 25},
    {"expm1", 1, kFloats, false, 40},
    {"log", 1, kFloats, false, 30},
    {"log2", 1, kFloats, false, 30},
    {"log10", 1, kFloats, false, 40},
    {"log1p", 1, kFloats, false, 40},
    {"cbrt", 1, kFloats, false, 50},
    {"sin", 1, kFloats, false, 35},
    {"cos", 1, kFloats, false, 35},
    {"tan", 1, kFloats, false, 50},
    {"asin", 1, kFloats, false, 40},
    {"acos", 1, kFloats, false, 40},
    {"atan", 1, kFloats, false, 40},
    {"sinh", 1, kFloats, false, 50},
    {"cosh", 1, kFloats, false, 50},
    {"tanh", 1, kFloats, false, 50},
    {"asinh", 1, kFloats, false, 60},
    {"acosh", 1, kFloats, false, 60},
    {"atanh", 1, kFloats, false, 60},
    {"erf", 1, kFloats, false, 50},
    {"erfc", 1, kFloats, false, 60},
    {"tgamma", 1, kFloats, false, 150},
    {"lgamma", 1, kFloats, false, 100},
};
static_assert(std::size(kOps) == static_cast<size_t>(Op::kLgamma) + 1);

}  // namespace

const OpInfo& Info(Op op) { return kOps[static_cast<int>(op)]; }

std::optional<Op> OpNamed(std::string_view name) {
  for (size_t i = static_cast<size_t>(Op::kSelect); i < std::size(kOps); ++i) {
    if (kOps[i].name == name) return static_cast<Op>(i);
  }
  return std::nullopt;
}

bool IsReduction(Op op) {
  return op == Op::kAdd || op == Op::kSum || op == Op::kMul || (op >= Op::kMin && op <= Op::kXor);
}

}  // namespace docc
