#include "compiler/driver/opt.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "compiler/driver/driver.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/parser.h"
#include "compiler/ir/printer.h"
#include "compiler/passes/pipeline.h"
#include "compiler/symbolic/prover.h"

namespace docc {

const char* const kOptUsage = R"(usage: docc-opt [FLAG]... [FILE]

Reads IR from FILE or from the standard input, runs passes on it, and prints the result.

  --passes=A,B     the passes to run, in order; `all` is the whole pipeline (default: none)
  --disable=A,B    the passes to leave out
  --emit=ir|c      what to print (default: ir)
  --target=NAME    none, sequential, openmp, cuda or rocm (default: openmp)
  --cpu=LEVEL      the CPU level, such as baseline or avx512 (default: avx2)
  --category=NAME  edge, desktop or server (default: server)
  --set=KEY=N      sets a pass option, such as --set=tiling.max_block=4
  --list           prints the names of the passes
  --help           prints this text
)";

namespace {

using std::string;

std::pair<string, string> SplitAtEquals(const string& text) {
  const size_t at = text.find('=');
  return {text.substr(0, at), at == string::npos ? "" : text.substr(at + 1)};
}

std::vector<string> PassList(const string& text, bool takes_all) {
  std::vector<string> names;
  for (const auto part : std::views::split(text, ',')) {
    const string& name = names.emplace_back(part.begin(), part.end());
    if (!std::ranges::count(OptPassNames(), name) && !(takes_all && name == "all"))
      throw InvalidInput("unknown pass '" + name + "'; --list prints their names");
  }
  return names;
}

void SetOption(const string& assignment, Options& options) {
  const auto [key, digits] = SplitAtEquals(assignment);
  int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || value < 0)
    throw InvalidInput("--set=" + key + " needs a number that is not negative");
  options.Set(key, value);
}

}  // namespace

std::vector<string> OptPassNames() {
  std::vector<string> names{"share"};
  for (const NamedPass& pass : AllPasses()) names.emplace_back(pass.name);
  std::ranges::sort(names);
  return names;
}

OptCommand OptCommand::From(const std::vector<string>& flags) {
  std::map<string, string> values{{"--passes", ""},  {"--disable", ""},
                                  {"--emit", "ir"},  {"--target", "openmp"},
                                  {"--cpu", "avx2"}, {"--category", "server"}};
  std::vector<string> assignments;
  for (const string& flag : flags) {
    const auto [name, value] = SplitAtEquals(flag);
    if (name != "--set" && !values.contains(name)) throw InvalidInput("unknown flag " + name);
    if (value.empty()) throw InvalidInput(name + " needs a value, as in " + name + "=VALUE");
    (name == "--set" ? assignments.emplace_back() : values[name]) = value;
  }
  if (values["--emit"] != "ir" && values["--emit"] != "c")
    throw InvalidInput("--emit takes ir or c");
  OptCommand command{
      Options(Target::For(values["--target"], values["--category"], values["--cpu"])),
      PassList(values["--passes"], true), values["--emit"] == "c"};
  for (const string& name : PassList(values["--disable"], false)) {
    if (name != "share" && PassNamed(name).is_required)
      throw InvalidInput("the pass " + name + " cannot be left out");
    command.options.disabled.insert(name);
  }
  for (const string& assignment : assignments) SetOption(assignment, command.options);
  return command;
}

string OptCommand::Run(const string& text) const {
  const ProofBudget budget(options.proof_budget);
  Module module = ParseModule(text);
  for (const string& name : passes) {
    if (name == "all") {
      module = Optimize(std::move(module), options);
    } else if (name == "share") {
      module = WithCopiesShared(module, options);
    } else {
      for (Function& function : module.functions) RunPass(PassNamed(name), function, options);
    }
  }
  return emits_c ? WriteC(module, options) : Print(module);
}

}  // namespace docc
