// What is left of a function after the passes, for a frontend to put into words.
#pragma once

#include "compiler/report/example.h"
#include "compiler/report/spelling.h"
#include "compiler/target/target.h"

namespace docc {

// An access that is strided or indirect along its innermost loop, or its vector loop.
struct Stride {
  Element element;
  bool is_indirect;
  std::optional<double> bytes;
};

// One statement. Those that only name a value or branch have no item.
struct Item {
  enum Kind { kFor, kWhile, kStore, kArray, kCheck, kHostCall, kExternalCall } kind;
  Location location;
  std::vector<Item> body;

  Schedule schedule;
  std::optional<double> trips, cycles;
  bool is_product = false;  // The loop is the outermost of a Contract.
  bool has_vector_form = true;
  std::string scalar_operation;  // One for which the machine has no vector instruction.
  std::vector<Stride> strides;

  std::string name;
  Type type = Type::kIndex;
  std::vector<std::optional<double>> shape;
  std::optional<double> bytes;

  int site = 0;
  bool is_conditional = false;  // In a branch of the innermost loop around it.
};

std::vector<Item> Summarize(const Function& function, const Cpu& cpu, const Spelling& spelling,
                            Example example);

}  // namespace docc
