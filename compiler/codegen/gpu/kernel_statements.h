// Code for the statements inside a kernel.
#pragma once

#include "compiler/analysis/effects.h"
#include "compiler/codegen/c/scalar.h"

namespace docc {

// Defines the counters of a nest from a number that counts its iterations, and tells how many
// there are. The innermost loop takes steps of its `lanes`.
void WriteCounters(const std::vector<const For*>& nest, const std::string& number, Unit& unit,
                   Code& code);
std::string Iterations(const std::vector<const For*>& nest, Unit& unit);

// The kernel has the variables `lanes`, `lane` and `shared`, and a pointer for each array that a
// group shares. A failed check fills in `failure`, and all lanes go to the label `failed`.
//
// Outside its parallel loops, the lanes of a group compute the same, and the first one stores.
class KernelStatements {
 public:
  // `partials` are the scalars in which each thread has its part of a total of the whole grid.
  KernelStatements(Unit& unit, Code& code, bool has_lanes, BufferSet partials);

  // The body of the grid's innermost loop.
  void WriteIteration(const For& innermost);

 private:
  struct OpenScope {
    int label;
    std::string c_label;
  };

  void Write(const Block& block);
  void Write(const Stmt& stmt);
  void Write(const Store& store);
  void Write(const Check& check, Location location);
  void Declare(const Alloc& alloc);
  void WriteCompound(const Stmt& stmt);
  void WriteShared(const Stmt& stmt);
  void WriteBatches(const std::vector<const For*>& nest, const Block& body, const std::string& at,
                    const std::string& count);
  void WriteScanStep(const For& loop, const Block& body, const std::string& is_active);
  void WriteInVectors(const For& loop);

  // Of some effects, those on memory that other lanes can see.
  Effects Visible(Effects effects) const;
  void Order(const Effects& next);

  Unit& unit_;
  Code& code_;
  const ScalarText text_;
  bool in_step_;  // Whether other lanes run the same statement.
  BufferSet partials_, atomics_;
  Effects unordered_;  // Since the last barrier.
  std::vector<OpenScope> scopes_;
  std::string on_failure_ = "goto failed;";
};

}  // namespace docc
