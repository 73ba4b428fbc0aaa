#include "compiler/passes/pipeline.h"

#include <gtest/gtest.h>

#include "compiler/ir/errors.h"
#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"

namespace docc {
namespace {

constexpr const char* kText = "func f {\n  result r: f64[]\n  r[] = 1.0\n}\n";

void Throws(Function& function, const Options&) {
  function.body.clear();
  std::map<int, int>().at(0);
}

void LeavesInvalidCode(Function& function, const Options&) { function.results.clear(); }

TEST(RunPass, SkipsAnOptionalPassThatFailsOnlyIfTheOptionsAllowIt) {
  for (Pass* pass : {Throws, LeavesInvalidCode}) {
    Function function = Parse(kText);
    const std::string before = Print(function);
    Options options(Target::For("openmp", "server", "avx2"));
    EXPECT_THROW(RunPass({"bad", pass}, function, options), InternalError);
    options.skipped = std::make_shared<std::vector<std::string>>();
    EXPECT_THROW(RunPass({"bad", pass, true}, function, options), InternalError);
    RunPass({"bad", pass}, function, options);
    EXPECT_EQ(Print(function), before);
    ASSERT_EQ(options.skipped->size(), 1);
    EXPECT_TRUE(options.skipped->front().starts_with("the pass bad failed"));
  }
}

}  // namespace
}  // namespace docc
