#include "compiler/passes/options.h"

#include <algorithm>
#include <bit>

#include "compiler/ir/errors.h"
#include "compiler/symbolic/prover.h"

namespace docc {
namespace {

// The greatest power of two up to `value` and `most`, or zero.
int PowerOfTwo(int64_t value, int64_t most) {
  return std::bit_floor<uint64_t>(std::clamp<int64_t>(value, 0, most));
}

constexpr RegisteredOption kRegistered[] = {
    {"symbolic.bound_budget", false, ProofBudget::kDefault,
     "The work allowed for one symbolic proof, in constraints handled. A proof that runs out "
     "counts as failed, which can cost speed but never correctness.",
     [](Options& o, int64_t value) { o.proof_budget = value; }},
    {"parallel.min_work", false, 0,
     "The estimated cycles from which a loop runs on several threads. 0 takes the category's "
     "value.",
     [](Options& o, int64_t value) {
       if (value) o.target.parallel_min_work = value;
     }},
    {"fusion.max_size", false, 0,
     "The operations in a loop body beyond which no more is fused into it. 0 takes the category's "
     "value, and 1 turns fusion off.",
     [](Options& o, int64_t value) {
       if (value) o.target.fusion_max_size = value;
     }},
    {"fusion.recompute_percent", false, 100,
     "Scales the work that may be done again, to spare a temporary array. At most 800.",
     [](Options& o, int64_t value) { o.recompute_percent = std::min<int64_t>(value, 800); }},
    {"tiling.enabled", true, 1,
     "Whether loops are cut into tiles for the caches, skewed in time, and run as wavefronts.",
     [](Options& o, int64_t value) { o.tile = value; }},
    {"tiling.cache_bytes", false, 0,
     "The size of the level 2 cache that tiles are made for, with the other levels in proportion. "
     "0 takes the detected sizes.",
     [](Options& o, int64_t value) {
       value = std::min<int64_t>(value, 1 << 30);
       if (value) o.target.caches = {value / 16, value, value * 16};
     }},
    {"tiling.max_block", false, 0,
     "The most iterations in a block whose size does not follow from the caches. 0 is no limit.",
     [](Options& o, int64_t value) {
       if (value) o.max_block = value;
     }},
    {"tiling.block_percent", false, 100, "Scales the size of such blocks. At most 400.",
     [](Options& o, int64_t value) { o.block_percent = std::min<int64_t>(value, 400); }},
    {"tiling.registers", true, 1,
     "Whether a loop that adds into a row moves inside the loop along that row.",
     [](Options& o, int64_t value) { o.tile_registers = value; }},
    {"streams.enabled", true, 1, "Whether results too large for the caches are written past them.",
     [](Options& o, int64_t value) { o.stream = value; }},
    {"jam.rows", false, 0,
     "The iterations of an outer loop that go through its inner loops together: 1, 2, 4 or 8. 0 "
     "leaves it to the cost model.",
     [](Options& o, int64_t value) { o.jam = PowerOfTwo(value, 8); }},
    {"vectorize.unroll", false, 0,
     "The vectors in one step of a loop: 1, 2, 4 or 8. 0 leaves it to the cost model.",
     [](Options& o, int64_t value) { o.unroll = PowerOfTwo(value, 8); }},
    {"vectorize.always", true, 0, "Whether loops are vectorized even if that looks slower.",
     [](Options& o, int64_t value) { o.always_vectorize = value; }},
    {"vectorize.enabled", true, 1, "Whether loops are vectorized on the optimizing targets.",
     [](Options& o, int64_t value) { o.vectorize = value; }},
    {"gpu.min_work", false, Options::kGpuMinWork,
     "The iterations in a step of a sequential loop up to which one block runs the whole loop, in "
     "place of a launch for each step.",
     [](Options& o, int64_t value) { o.gpu_min_work = value; }},
    {"gpu.lanes", false, 0,
     "The threads that share each row of a kernel: 1, a warp for less than 256, or else a block. 0 "
     "chooses at each launch, by the sizes.",
     [](Options& o, int64_t value) {
       o.gpu_lanes = std::min<int64_t>(value, o.target.gpu.block_threads);
     }},
    {"gpu.library_products", true, 1,
     "Whether matrix products go to cuBLAS, hipBLAS or the CUTLASS kernels, where installed.",
     [](Options& o, int64_t value) { o.gpu_library = value; }},
};

}  // namespace

Options::Options(const Target& target) : target(target), proof_budget(ProofBudget::kDefault) {}

void Options::Set(std::string_view key, int64_t value) {
  const auto* option = std::ranges::find(kRegistered, key, &RegisteredOption::key);
  if (option == std::end(kRegistered)) {
    throw InvalidInput("unknown pass option '" + std::string(key) + "'");
  }
  option->apply(*this, std::max<int64_t>(value, 0));
}

void Options::SetAt(Location place, const std::map<std::string, int64_t>& values) {
  Options changed = *this;
  changed.places_.clear();
  for (const auto& [key, value] : values) changed.Set(key, value);
  places_[place] = std::make_shared<const Options>(std::move(changed));
}

const Options& Options::At(Location place) const {
  const auto found = places_.find(place);
  return found == places_.end() ? *this : *found->second;
}

void Options::Note(std::string kind, const Stmt& at, Location other, std::string detail) const {
  if (remarks) remarks->push_back({std::move(kind), at->location, other, std::move(detail)});
}

std::span<const RegisteredOption> RegisteredOptions() { return kRegistered; }

}  // namespace docc
