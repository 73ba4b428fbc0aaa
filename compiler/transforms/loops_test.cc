#include "compiler/transforms/loops.h"

#include <gtest/gtest.h>

#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"
#include "compiler/ir/walk.h"
#include "compiler/transforms/storage.h"

namespace docc {
namespace {

constexpr std::string_view kHead =
    "func f {\n  param 0 n: index in 0 .. 1000\n  param 1 a: f64[n, n]\n  param 2 b: f64[n, n]\n";

using Transform = std::function<std::optional<Block>(const Function&)>;

// The body after the transformation, on one line, or "illegal".
std::string Apply(const Transform& transform, const std::string& body) {
  Function function = Parse(std::string(kHead) + body + "}");
  const std::optional<Block> result = transform(function);
  if (!result) return "illegal";
  function.body = *result;
  std::string line;
  for (const char c : Print(Parse(Print(function))).substr(kHead.size())) {
    const bool space = c == ' ' || c == '\n';
    if (!space || (!line.empty() && line.back() != ' ')) line += space ? ' ' : c;
  }
  return line.substr(0, line.size() - 3);
}

std::optional<Block> Alone(const std::optional<Stmt>& stmt) {
  return stmt ? std::optional(Block{*stmt}) : std::nullopt;
}

TEST(Fuse, LinesUpLoopsOfOneLength) {
  const Transform fuse = [](auto& f) { return Alone(Fuse(f.body[0], f.body[1], {})); };
  const std::string first = "for i in 1 .. n { a[i, 0] = 1.0 } ";
  EXPECT_EQ(Apply(fuse, first + "for j in 0 .. n - 1 { b[j, 0] = a[j + 1, 0] }"),
            "for i in 1 .. n { a[i, 0] = 1.0 b[i - 1, 0] = a[i, 0] }");
  EXPECT_EQ(Apply(fuse, first + "for j in 1 .. n { b[j, 0] = a[n - j, 0] }"), "illegal");
  EXPECT_EQ(Apply(fuse, first + "for j in 0 .. n { b[j, 0] = 2.0 }"), "illegal");
  EXPECT_EQ(Apply(fuse,
                  "for i in 0 .. n { check a[i, 0] < 1.0 site 0 } "
                  "for j in 0 .. n { check a[j, 1] < 1.0 site 1 }"),
            "illegal");
}

TEST(Interchange, KeepsTheDirectionOfEachDependence) {
  const Transform swap = [](auto& f) { return Alone(Interchange(f.body[0], {})); };
  EXPECT_EQ(Apply(swap, "for j in 1 .. n { for i in 1 .. n { a[i, j] = a[i - 1, j - 1] } }"),
            "for i in 1 .. n { for j in 1 .. n { a[i, j] = a[i - 1, j - 1] } }");
  EXPECT_EQ(Apply(swap, "for j in 1 .. n { for i in 1 .. n { a[i, j] = a[i + 1, j - 1] } }"),
            "illegal");
  EXPECT_EQ(Apply(swap, "for j in 1 .. n { for i in 1 .. j { a[i, j] = 0.0 } }"), "illegal");
}

TEST(Isolate, CarriesScalarsInArrays) {
  const Transform isolate = [](auto& f) -> std::optional<Block> {
    auto split = Isolate(f.body[0], 2, 1, {});
    if (!split) return std::nullopt;
    split->before.push_back(split->loop);
    Append(split->before, split->after);
    return split->before;
  };
  EXPECT_EQ(
      Apply(isolate, "for i in 0 .. n { alloc t: f64[] t[] = 0.0 t[] add= a[i, 0] b[i, 0] = t[] }"),
      "alloc t: f64[n] for i in 0 .. n { t[i] = 0.0 } for i1 in 0 .. n { t[i1] add= a[i1, 0] } "
      "for i2 in 0 .. n { b[i2, 0] = t[i2] }");
  EXPECT_EQ(Apply(isolate, "for i in 1 .. n { alloc t: f64[] t[] = a[i - 1, 0] a[i, 0] = t[] }"),
            "illegal");
}

TEST(Coalesce, NeedsWholeRows) {
  const Transform coalesce = [](auto& f) { return Alone(Coalesce(f.body[0], Layouts(f), {})); };
  EXPECT_EQ(Apply(coalesce, "for i in 0 .. 3 { for j in 0 .. n { a[i, j] = b[i, j] } }"),
            "for j in 0 .. 3 * n { a[0, j] = b[0, j] }");
  EXPECT_EQ(Apply(coalesce, "for i in 0 .. 3 { for j in 0 .. n - 1 { a[i, j] = b[i, j] } }"),
            "illegal");
  EXPECT_EQ(Apply(coalesce, "for i in 0 .. 3 { for j in 0 .. n { a[i, j] = b[0, j] } }"),
            "illegal");
  EXPECT_EQ(Apply(coalesce, "for i in 0 .. 3 { for j in 0 .. n { a[i, j] = f64(j) } }"), "illegal");
}

TEST(Shrink, DropsADimensionThatEachIterationHasToItself) {
  const Transform shrink = [](auto& f) { return Alone(Shrink(f.body[0], f.body[1])); };
  const std::string start = "alloc t: f64[n, 2] for i in 1 .. n { t[i, 0] = a[i, 0] ";
  EXPECT_EQ(Apply(shrink, start + "b[i, 0] = t[i, 0] }"),
            "for i in 1 .. n { alloc t: f64[2] t[0] = a[i, 0] b[i, 0] = t[0] }");
  EXPECT_EQ(Apply(shrink, start + "b[i, 0] = t[i - 1, 0] }"), "illegal");
}

TEST(Privatize, NeedsEachIterationToWriteWhatItReads) {
  const Transform privatize = [](auto& f) { return Alone(Privatize(f.body[0], f.body[1], {})); };
  const std::string start = "alloc t: f64[n] for i in 1 .. n { for j in 0 .. i { t[j] = a[i, j] } ";
  EXPECT_EQ(
      Apply(privatize, start + "b[i, 0] = t[i - 1] }"),
      "for i in 1 .. n { alloc t: f64[n] for j in 0 .. i { t[j] = a[i, j] } b[i, 0] = t[i - 1] }");
  EXPECT_EQ(Apply(privatize, start + "b[i, 0] = t[i] }"), "illegal");
}

}  // namespace
}  // namespace docc
