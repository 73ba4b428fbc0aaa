#include "compiler/codegen/c/vector_math.h"

#include <algorithm>

#include "compiler/codegen/c/text.h"

namespace docc {
namespace {

// A routine's accuracy is in tenths of an ulp. The faster 3.5-ulp ones serve only where results
// stay within 4 ulp of NumPy's, and where no exact result such as log2(8) is expected.
struct Row {
  Op op;
  const char* f64_accuracy;
  const char* f32_accuracy;
  double f64_limit = 0;
  double f32_limit = 0;
};

constexpr Row kUsual{Op::kConst, "10", "10"};
constexpr Row kRows[] = {
    {Op::kSin, "35", "35", 1e9, 3e4},
    {Op::kCos, "35", "35", 1e9, 3e4},
    {Op::kLog, "35", "10"},
    {Op::kAtan, "35", "35"},
    {Op::kAtan2, "35", "35"},
    {Op::kTanh, "35", "35"},
    {Op::kHypot, "05", "05"},
    {Op::kErfc, "15", "15", 26, 9},
    {Op::kSinh, "10", "10", 700, 88},
    {Op::kCosh, "10", "10", 700, 88},
    {Op::kAsinh, "10", "10", 1e150, 1e18},
    {Op::kAcosh, "10", "10", 1e150, 1e18},
    {Op::kLog1p, "10", "10", 1e300, 1e37},
};

constexpr Op kWithFasterRoutine[] = {Op::kTan,  Op::kAsin, Op::kAcos, Op::kSinh,
                                     Op::kCosh, Op::kCbrt, Op::kExp2, Op::kLog2};

}  // namespace

VectorRoutine FindVectorRoutine(Op op, Type type, int lanes, std::string_view suffix,
                                bool approximate) {
  const Row* found = std::ranges::find(kRows, op, &Row::op);
  Row row = found == std::end(kRows) ? kUsual : *found;
  if (approximate && std::ranges::count(kWithFasterRoutine, op))
    row.f64_accuracy = row.f32_accuracy = "35";
  const bool wide = type == Type::kF64;
  return {Fill("Sleef_$0$1$2_u$3$4",
               {std::string(Info(op).name), wide ? "d" : "f", std::to_string(lanes),
                wide ? row.f64_accuracy : row.f32_accuracy, std::string(suffix)}),
          wide ? row.f64_limit : row.f32_limit};
}

}  // namespace docc
