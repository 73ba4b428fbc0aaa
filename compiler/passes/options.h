// What the user can choose about a compilation.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/ir/stmt.h"
#include "compiler/target/precision.h"
#include "compiler/target/target.h"

namespace docc {

// A note for `explain` on what a pass did to a loop. The frontend has a sentence for each kind.
struct Remark {
  std::string kind;
  Location at;
  Location other;      // Of a second loop that had a part in it.
  std::string detail;  // The name of an array, or a number.
};

struct Options {
  static constexpr int64_t kGpuMinWork = 8192;

  Target target;
  bool fp_contract = true;
  bool normalize = true;
  bool einsum = true;
  bool vectorize = true;
  bool approximate_math = false;
  // Whether a minimum or maximum of zeros must have the sign that the source's order gives it.
  bool keeps_zero_signs = false;
  bool tile = true;
  int64_t max_block = 1 << 20;
  int block_percent = 100;
  bool tile_registers = true;
  bool stream = true;
  bool always_vectorize = false;
  int unroll = 0;
  int jam = 0;
  int recompute_percent = 100;
  int64_t proof_budget;
  int64_t gpu_min_work = kGpuMinWork;
  int gpu_lanes = 0;
  bool gpu_library = true;
  ProductPrecision precision;
  // The names of the passes that do nothing, for finding out what one is worth.
  std::set<std::string> disabled;
  // Takes the passes' remarks, if it is not null.
  std::shared_ptr<std::vector<Remark>> remarks;
  // If it is not null, an optional pass that fails is skipped, and leaves a message here.
  std::shared_ptr<std::vector<std::string>> skipped;

  explicit Options(const Target& target);

  // Sets one of RegisteredOptions(). Throws InvalidInput for an unknown key.
  void Set(std::string_view key, int64_t value);
  // Sets the options for the loops at one source location: the present ones, changed by `values`.
  void SetAt(Location place, const std::map<std::string, int64_t>& values);
  // The options for a loop. They can turn a pass off there, but not on.
  const Options& At(Location place) const;
  const Options& At(const Stmt& loop) const { return At(loop->location); }

  void Note(std::string kind, const Stmt& at, Location other = {}, std::string detail = "") const;

  bool OnGpu() const { return target.IsGpu(); }
  bool OptimizesUserLoops() const { return target.backend != Backend::kNone; }
  bool HasThreads() const { return target.HasThreads(); }
  // A pass's preferred block size, scaled and capped by the `tiling` options.
  int BlockSize(int64_t wanted) const {
    return std::min(std::max<int64_t>(wanted * block_percent / 100, wanted > 0), max_block);
  }
  bool FusesMultiplyAdd() const { return fp_contract && target.HasFma(); }

 private:
  std::map<Location, std::shared_ptr<const Options>> places_;
};

// A pass changes how a function computes, and never what. pipeline.cc gives their order.
using Pass = void(Function&, const Options&);

struct RegisteredOption {
  std::string_view key;
  bool is_flag;
  int64_t default_value;
  std::string_view doc;
  void (*apply)(Options&, int64_t);
};

std::span<const RegisteredOption> RegisteredOptions();

}  // namespace docc
