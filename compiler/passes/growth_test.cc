// The passes' work must grow in proportion to a function's length. It is counted in allocations,
// of which every proof and every new node makes some.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/ir/facts.h"
#include "compiler/ir/parser.h"
#include "compiler/passes/pipeline.h"

namespace {
int64_t allocations = 0;
}

void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return operator new(bytes); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }

namespace docc {
namespace {

using std::string;

int64_t WorkToFuse(int loops) {
  string text = "func f { param 0 n: index in 0 .. 100000 param 1 x: f64[n] param 2 y: f64[n] ";
  for (int k = 0; k < loops; ++k)
    text += "for i in 0 .. n { y[i] = y[i] + " + std::to_string(k) + ".5 * x[i] } ";
  const Function function = Parse(text + "}");
  const int64_t start = allocations;
  Optimize(function, Options(Target::For("openmp", "server", "avx2")));
  return allocations - start;
}

TEST(Growth, OfLoopsThatFuse) { EXPECT_LT(WorkToFuse(1000), 15 * WorkToFuse(100)); }

TEST(Growth, AProofSeesOnlyTheEndsOfALongListOfFacts) {
  const Expr n = Ref(MakeVar("n", Type::kIndex));
  Facts facts;
  for (int count = 1; count <= 1000; ++count) {
    facts = facts.With(Ne(n, Index(count)));
    const std::vector<Expr> list = facts.List();
    ASSERT_EQ(std::ssize(list), std::min(count, 256));
    ASSERT_TRUE(Same(list.front(), Ne(n, Index(count))) && Same(list.back(), Ne(n, Index(1))));
  }
}

}  // namespace
}  // namespace docc
