// docc-opt: IR text in; any passes or the whole pipeline; IR or C out.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include "compiler/driver/opt.h"
#include "compiler/ir/errors.h"

namespace {

std::string ReadInput(const std::vector<std::string>& files) {
  if (files.size() > 1) throw docc::InvalidInput("there is more than one input file");
  std::ifstream file;
  if (!files.empty()) file.open(files[0]);
  if (!file) throw docc::InvalidInput("cannot read " + files[0]);
  std::ostringstream text;
  text << (files.empty() ? std::cin : file).rdbuf();
  return text.str();
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> flags, files;
  for (const std::string word : std::span(argv + 1, argv + argc))
    (word.starts_with("-") ? flags : files).push_back(word);
  try {
    if (std::ranges::count(flags, "--help")) {
      std::cout << docc::kOptUsage;
    } else if (std::ranges::count(flags, "--list")) {
      for (const std::string& name : docc::OptPassNames()) std::cout << name << "\n";
    } else {
      const docc::OptCommand command = docc::OptCommand::From(flags);
      std::cout << command.Run(ReadInput(files));
    }
  } catch (const docc::InvalidInput& error) {
    std::cerr << "docc-opt: " << error.what() << "\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "docc-opt: internal error: " << error.what() << "\n";
    return 1;
  }
}
