#include "compiler/transforms/strips.h"

#include <algorithm>

#include "compiler/analysis/cost.h"
#include "compiler/analysis/dependence.h"
#include "compiler/analysis/effects.h"
#include "compiler/passes/cpu/passes.h"

namespace docc {
namespace {

constexpr size_t kMaxStatements = 48;
// A strip has at least so many rows for each that it computes twice.
constexpr int64_t kRowsPerOverlap = 4;
// Enough to keep the threads busy. It is a constant so that sums do not depend on the thread count.
constexpr int64_t kMinStrips = 16;

// The statements from a temporary's allocation to its last use.
struct Span {
  size_t first, last;
};

class Striper {
 public:
  Striper(const Function& function, const Options& options)
      : layouts_(function), pinned_(AddressTaken(function.body)), options_(options) {}

  Block Visit(const Block& block, const Facts& start) const {
    return MapStmts(Cut(block), start, [&](const Stmt& stmt, const Facts& facts) -> Block {
      // The temporaries of a parallel loop's iteration are small already.
      const For* loop = As<For>(stmt);
      auto is_array = [](const Stmt& s) { return As<Alloc>(s) && DeclaredBuffer(s)->rank; };
      if (!Contains(Block{stmt}, is_array) ||
          (loop && (loop->schedule != Schedule{} || IsParallel(stmt, facts))))
        return {stmt};
      return {MapBlocks(stmt, facts, [&](const Block& body, const Facts& inside) {
        return Visit(body, inside);
      })};
    });
  }

 private:
  Block Cut(const Block& block) const {
    std::map<Buffer, size_t, ById> last_use;
    for (size_t k = 0; k < block.size(); ++k) {
      for (const Buffer& buffer : Effects::Of(block[k]).mentions) last_use[buffer] = k;
    }
    auto end_of = [&](size_t k) {
      const Buffer buffer = As<Alloc>(block[k]) ? DeclaredBuffer(block[k]) : nullptr;
      return buffer && buffer->rank && !pinned_.contains(buffer) && last_use.contains(buffer)
                 ? last_use.at(buffer)
                 : 0;
    };
    Block result;
    for (size_t k = 0; k < block.size(); ++k) {
      // Tries the longest run of statements in which temporaries' lifetimes overlap, then shorter
      // ones.
      std::vector<size_t> ends;
      for (size_t m = k, end = k; m <= end && m < block.size(); ++m) {
        if (end_of(m) > end && end_of(m) < k + kMaxStatements) ends.push_back(end = end_of(m));
      }
      std::optional<Block> strips;
      for (; !ends.empty() && !(strips = InStrips(block, {k, ends.back()}, end_of));
           ends.pop_back()) {
      }
      Append(result, strips.value_or(Block{block[k]}));
      if (strips) k = ends.back();
    }
    return result;
  }

  std::optional<Block> InStrips(const Block& block, Span span,
                                const std::function<size_t(size_t)>& end_of) const {
    Block before, temporaries, statements;
    Effects earlier;
    for (size_t k = span.first; k <= span.last; ++k) {
      const Stmt& stmt = block[k];
      const Effects effects = Effects::Of(stmt);
      const Store* store = As<Store>(stmt);
      const bool may_go_first = As<Alloc>(stmt) || As<Let>(stmt) || As<Check>(stmt) ||
                                (store && store->buffer->IsScalar());
      if (end_of(k) && end_of(k) <= span.last) {
        temporaries.push_back(stmt);
      } else if (may_go_first && !effects.ConflictsWith(earlier)) {
        before.push_back(stmt);
      } else {
        statements.push_back(stmt);
        earlier.Add(effects);
      }
    }
    const BufferSet early = Effects::Of(before).mentions;
    if (statements.size() < 2 || std::ranges::any_of(temporaries, [&](auto& s) {
          return early.contains(DeclaredBuffer(s));
        })) {
      return std::nullopt;
    }
    const Options& options = options_.At(statements.back());
    if (!options.tile) return std::nullopt;
    const std::optional<Pipeline> pipeline = Pipeline::Of(statements, temporaries);
    if (!pipeline) return std::nullopt;
    const Expr rows = Sub(pipeline->stages().Last(), pipeline->stages().First());
    if (rows->range.hi < options.BlockSize(kMinStrips)) return std::nullopt;
    for (const Stmt& stmt : statements) options.Note("strips", stmt);
    Append(before, pipeline->InStrips(Height(*pipeline, rows, Work(statements), options),
                                      options.HasThreads()));
    return before;
  }

  Expr Height(const Pipeline& pipeline, const Expr& rows, const Expr& work,
              const Options& options) const {
    const Target& target = options.target;
    auto count = [](double amount, const Expr& each) {
      return Count(Apply(Op::kDiv, {Real(amount), each}), 1, int64_t{1} << 40);
    };
    Expr height = count(target.caches.l2 / 2, pipeline.stages().RowBytes(layouts_));
    if (options.HasThreads()) {
      const Expr row_work = Apply(Op::kDiv, {work, Cast(Type::kF64, rows)});
      height = Max(Min(height, CeilDiv(rows, Index(kMinStrips))),
                   count(kVectorGain * target.parallel_min_work, row_work));
    }
    return Max(height, Index(options.BlockSize(kRowsPerOverlap * pipeline.overlap())));
  }

  Layouts layouts_;
  BufferSet pinned_;
  const Options& options_;
};

}  // namespace

void RunPipelinesInStrips(Function& function, const Options& options) {
  function.body = Striper(function, options).Visit(function.body, Facts::AtEntry(function));
}

}  // namespace docc
