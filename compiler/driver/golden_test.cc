// Runs docc-opt on each file in golden/, and compares with the file beside it that ends in `.out`.
// The first line of an input has the flags, as in `# docc-opt --passes=fuse`.
//
// After an intended change, rewrite the expected files and read the difference:
//   tools/bazel run //compiler/driver:golden_test -- --update

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "compiler/driver/opt.h"
#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"

namespace docc {
namespace {

namespace fs = std::filesystem;

bool updates = false;

// `bazel run` says where the source tree is. A test sees a read-only copy.
fs::path Folder() {
  const char* root = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  return fs::path(root ? root : ".") / "compiler/driver/golden";
}

std::string Read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<std::string> Names() {
  std::vector<std::string> names;
  for (const fs::directory_entry& file : fs::directory_iterator(Folder())) {
    if (file.path().extension() == ".ir") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string Input(const std::string& name) { return Read(Folder() / (name + ".ir")); }

OptCommand CommandOf(const std::string& input) {
  std::istringstream line(input.substr(0, input.find('\n')));
  std::vector<std::string> flags{std::istream_iterator<std::string>(line), {}};
  std::erase_if(flags, [](const std::string& word) { return !word.starts_with("--"); });
  return OptCommand::From(flags);
}

class Golden : public testing::TestWithParam<std::string> {};

TEST_P(Golden, GivesTheExpectedText) {
  const std::string input = Input(GetParam()), output = CommandOf(input).Run(input);
  const fs::path expected = Folder() / (GetParam() + ".out");
  if (updates) std::ofstream(expected) << output;
  EXPECT_EQ(output, Read(expected));
}

INSTANTIATE_TEST_SUITE_P(Files, Golden, testing::ValuesIn(Names()),
                         [](const auto& info) { return info.param; });

TEST(Goldens, ShowEveryPassAtWork) {
  std::set<std::string> missing;
  for (const std::string& pass : OptPassNames()) missing.insert(pass);
  for (const std::string& name : Names()) {
    const std::string input = Input(name);
    const OptCommand command = CommandOf(input);
    if (command.passes.size() == 1 && command.Run(input) != Print(ParseModule(input)))
      missing.erase(command.passes[0]);
  }
  EXPECT_EQ(missing, std::set<std::string>());
}

}  // namespace
}  // namespace docc

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  docc::updates = argc > 1 && std::string_view(argv[1]) == "--update";
  return RUN_ALL_TESTS();
}
