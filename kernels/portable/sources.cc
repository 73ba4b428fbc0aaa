#include "kernels/portable/sources.h"

#include <sstream>

// The build must know that this file depends on them.
#define DOCC_ONLY_TEXT
#include "kernels/portable/integer_product.h"
#include "kernels/portable/operators.h"

#define DOCC_EMBED(name, ...)                                           \
  asm(".pushsection .rodata\n" #name ":\n.irp file, " #__VA_ARGS__      \
      "\n"                                                              \
      ".incbin \"kernels/\\file\\().h\"\n.endr\n.byte 0\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char name[]

// clang-format off
DOCC_EMBED(docc_operator_text, common/docc_gemm, common/everywhere, common/formats,
           common/quantization, portable/operands, portable/operators);
DOCC_EMBED(docc_integer_text, common/everywhere, common/digits, portable/integer_arguments,
           portable/vendors, portable/integer_product);
// clang-format on

namespace docc::kernels {
namespace {

std::string WithoutIncludes(const char* text) {
  std::istringstream lines(text);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("#include") && line != "#pragma once") kept += line + "\n";
  }
  return kept;
}

}  // namespace

std::string OperatorSource() { return WithoutIncludes(docc_operator_text); }
std::string IntegerProductSource() { return WithoutIncludes(docc_integer_text); }

}  // namespace docc::kernels
