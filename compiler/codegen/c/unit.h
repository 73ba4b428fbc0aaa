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

// What the code does besides its work.
struct Probes {
  enum Clocks { kNone, kScheduled, kAll } clocks = kNone;  // The regions that are timed.
  bool captures = false;
  bool lines = false;  // Comments `//@file:line` say where the code comes from.
};

// What may differ between the nests of a function.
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
  // If not empty, the name of an entry that is linked with others and with its imports.
  std::string linked_entry;
};

struct Unit {
  Unit(const Function& function, const CodegenOptions& options);
  // Takes in another function of the same module.
  void Learn(const Function& function);

  CodegenOptions options;
  const isa::Table& isa;
  Layouts layouts;
  // The scalars that take accurate sums. Each has a second variable for its rounding errors.
  BufferSet compensated;
  bool has_opaque_calls = false;
  // The C name of each function of the module.
  std::map<std::string, std::string> callees;
  // In kernels, the arrays that are a thread's own variables.
  BufferSet thread_arrays;
  // For each of the function's streams, the condition that it is too large for the caches.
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
