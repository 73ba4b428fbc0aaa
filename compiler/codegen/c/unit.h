// What the parts of the code generator share while they write one file.
#pragma once

#include <string>

#include "compiler/analysis/layouts.h"
#include "compiler/codegen/c/text.h"
#include "compiler/codegen/isa/isa.h"
#include "compiler/ir/names.h"
#include "compiler/ir/walk.h"
#include "compiler/target/precision.h"
#include "compiler/target/target.h"

namespace docc {

// Instrumentation that is added to the code for profiling, capture and debugging.
struct Probes {
  enum Clocks { kNone, kScheduled, kAll } clocks = kNone;  // The regions that are timed.
  bool captures = false;
  bool lines = false;  // Comments `//@file:line` say where the code comes from.
};

// The options that may differ between the nests of a function.
struct NestOptions {
  int64_t parallel_min_work;
  int gpu_lanes;
  bool gpu_library;
};

struct CodegenOptions {
  Target target;
  bool fuse_multiply_add;
  bool approximate_math;
  bool on_device = false;  // With a GPU, whether this file has the kernels or the host code.
  ProductPrecision precision;
  std::function<NestOptions(Location)> at;
  Probes probes;
  // For an exported library, the entry's name. The file is then linked with others and its imports.
  std::string linked_entry;
};

struct Unit {
  Unit(const Function& function, const CodegenOptions& options);
  // Adds what is needed to write another function of the same module.
  void Learn(const Function& function);

  CodegenOptions options;
  const isa::Table& isa;
  Layouts layouts;
  // The scalars that use compensated summation. Each has a second variable for its rounding error.
  BufferSet compensated;
  bool has_opaque_calls = false;
  // The C name of each function of the module.
  std::map<std::string, std::string> callees;
  // In GPU kernels, the arrays that are local to a thread.
  BufferSet thread_arrays;
  // For each array that may get non-temporal stores, the condition under which it does.
  std::map<Buffer, Expr, ById> streams;
  // The regions' numbers, if there are probes.
  std::map<Stmt, int> regions;

  // Names end with an underscore, which keeps them apart from C's and the prelude's.
  Names names{{}, "_"};
  Prelude prelude;
  // The functions besides the entry, each with a declaration and a definition.
  std::vector<std::pair<std::string, std::string>> functions;
};

}  // namespace docc
