#include <algorithm>

#include "compiler/analysis/effects.h"
#include "compiler/analysis/layouts.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/symbolic/linear.h"

namespace docc {
namespace {

// A loop that leaves out no more rows or columns than these still fills its array.
constexpr int kMaxMargin = 32;

class Finder {
 public:
  Finder(const Function& function, const Options& options) : layouts_(function), options_(options) {
    Visit(function.body);
  }

  std::vector<Buffer> Result() const {
    std::vector<Buffer> arrays;
    for (const auto& [array, suits] : suits_) {
      if (suits) arrays.push_back(array);
    }
    return arrays;
  }

 private:
  void Visit(const Block& block) {
    for (const Stmt& stmt : block) {
      const For* loop = As<For>(stmt);
      if (const Store* store = As<Store>(stmt); store && store->buffer->rank && !loops_.empty())
        suits_.try_emplace(store->buffer, true).first->second &=
            options_.At(stmt).stream && Fills(*store);
      if (const Buffer own = DeclaredBuffer(stmt); own && !loops_.empty()) suits_[own] = false;
      if (As<Contract>(stmt)) {
        for (const Buffer& written : Effects::Of(stmt).writes) suits_[written] = false;
        continue;
      }
      if (!loop && !As<Repeat>(stmt)) {
        ForEachBlock(stmt, [&](const Block& body) { Visit(body); });
        continue;
      }
      if (loops_.empty()) reads_ = Effects::Of(stmt).reads;
      loops_.push_back(loop);
      ForEachBlock(stmt, [&](const Block& body) { Visit(body); });
      loops_.pop_back();
    }
  }

  // Whether the nest writes about every element once, and reads none.
  bool Fills(const Store& store) const {
    const std::vector<Expr>& shape = layouts_.Of(store.buffer).shape;
    if (store.buffer->overlaps_itself ||
        std::ranges::any_of(reads_, [&](auto& read) { return MayAlias(read, store.buffer); })) {
      return false;
    }
    // Non-temporal stores are several times slower if they alternate between partial cache lines of
    // two arrays.
    auto is_other_array = [&](const Buffer& b) { return b->rank && b != store.buffer; };
    const Cpu& cpu = options_.target.cpu;
    if (cpu.vector_bytes < cpu.cache_line_bytes && loops_.back() &&
        std::ranges::any_of(Effects::Of(loops_.back()->body).writes, is_other_array)) {
      return false;
    }
    size_t dimension = 0;
    bool in_tile = false;
    for (const For* loop : loops_) {
      if (!loop) return false;
      if (loop->cpu().fixed) {
        in_tile = true;
        continue;
      }
      // With several inner loops, the stores come in bursts, with no arithmetic to hide their
      // latency.
      auto is_loop = [](const Stmt& s) { return As<For>(s) || As<Contract>(s); };
      if (dimension == shape.size() || std::ranges::count_if(loop->body, is_loop) > 1) return false;
      const Expr slope = Slope(store.indices[dimension], loop->var);
      auto spans = [&](const Buffer& array) {
        if (array->rank != store.buffer->rank) return false;
        const auto margin = ConstantDifference(layouts_.Of(array).shape[dimension], Length(*loop));
        return margin && *margin <= kMaxMargin;
      };
      // The loop's bound may be the size of an operand, which need not be known to equal the
      // result's.
      if (!slope || AsInt(slope) != 1 ||
          !(in_tile || spans(store.buffer) || std::ranges::any_of(reads_, spans)))
        return false;
      ++dimension;
      in_tile = false;
    }
    return dimension == shape.size();
  }

  const Layouts layouts_;
  const Options& options_;
  std::vector<const For*> loops_;  // Null stands for a Repeat.
  BufferSet reads_;                // Those of the outermost loop.
  std::map<Buffer, bool, ById> suits_;
};

}  // namespace

void ChooseStreams(Function& function, const Options& options) {
  if (options.target.cpu.has_streaming_stores)
    function.streams = Finder(function, options).Result();
}

}  // namespace docc
