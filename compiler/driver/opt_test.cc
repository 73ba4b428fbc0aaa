#include "compiler/driver/opt.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/ir/errors.h"

namespace docc {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr const char* kScale = R"(func scale {
  param 0 n: index in 0 .. 1000000000
  param 1 x: f64[n]
  for i in 0 .. n { x[i] = 2.0 * x[i] }
})";

std::string Output(const std::vector<std::string>& flags) {
  return OptCommand::From(flags).Run(kScale);
}

TEST(Opt, ObeysItsFlags) {
  EXPECT_THAT(Output({}), Not(HasSubstr("vector")));
  EXPECT_THAT(Output({"--passes=all"}), HasSubstr("parallel vector(4"));
  EXPECT_THAT(Output({"--passes=all", "--cpu=avx512"}), HasSubstr("vector(8"));
  EXPECT_THAT(Output({"--passes=all", "--target=sequential"}), Not(HasSubstr("parallel")));
  EXPECT_THAT(Output({"--passes=all", "--target=cuda"}), HasSubstr("grid"));
  EXPECT_THAT(Output({"--passes=all", "--disable=schedule"}), Not(HasSubstr("vector")));
  EXPECT_THAT(Output({"--passes=all", "--set=vectorize.enabled=0"}), Not(HasSubstr("vector")));
  EXPECT_THAT(Output({"--emit=c"}), HasSubstr("int docc_entry("));
}

TEST(Opt, RefusesABadFlag) {
  for (const auto& [flag, message] :
       std::vector<std::pair<std::string, std::string>>{{"--passes=fuze", "unknown pass 'fuze'"},
                                                        {"--passes", "needs a value"},
                                                        {"--disable=kernels", "cannot be left out"},
                                                        {"--emit=asm", "ir or c"},
                                                        {"--target=tpu", "unknown target"},
                                                        {"--set=jam.rows=many", "needs a number"},
                                                        {"--set=ham.rows=1", "unknown pass option"},
                                                        {"--fast", "unknown flag"}}) {
    EXPECT_THAT([&] { Output({flag}); }, ThrowsMessage<InvalidInput>(HasSubstr(message))) << flag;
  }
}

TEST(Opt, StreamsOnlyRowsThatAreLongOrAreWholeCacheLines) {
  auto streams = [](int columns) {
    const std::string row = std::to_string(columns);
    const std::string input = "func f {\nparam 0 y: f32[100000000, " + row + "]\n" +
                              "for i in 0 .. 100000000 {\nfor j in 0 .. " + row +
                              " vector(16, 1) {\ny[i, j] = f32(j)\n}\n}\nstreams y\n}\n";
    const std::string code = OptCommand::From({"--emit=c", "--cpu=avx512"}).Run(input);
    return code.find("vmovntps") != std::string::npos;
  };
  EXPECT_FALSE(streams(50));
  EXPECT_FALSE(streams(300));
  EXPECT_TRUE(streams(64));
  EXPECT_TRUE(streams(1001));
}

}  // namespace
}  // namespace docc
