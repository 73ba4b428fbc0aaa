#include "compiler/analysis/machine.h"

#include <algorithm>
#include <string>

#include "compiler/ir/errors.h"

namespace docc {
namespace {

struct Category {
  std::string_view name;
  int max_unroll;
  int64_t parallel_min_work;
  int64_t fusion_max_size;
  Caches caches;
};

// Small cores have little room for code and wake slowly; a server has more threads to wake than
// a desktop.
constexpr Category kCategories[] = {
    {"edge", 2, 60000, 250, {32 << 10, 256 << 10, 1 << 20}},
    {"desktop", 4, 10000, 600, {32 << 10, 512 << 10, 16 << 20}},
    {"server", 4, 14000, 600, {32 << 10, 1 << 20, 32 << 20}},
};

struct Level {
  std::string_view name;
  CpuLevel level;
  int vector_bytes;
  int accumulators;
};

constexpr Level kLevels[] = {
    {"baseline", CpuLevel::kBaseline, 16, 8},
    {"avx2", CpuLevel::kAvx2, 32, 8},
    {"avx512", CpuLevel::kAvx512, 64, 16},
};

template <typename Row, size_t N>
Row Find(const Row (&table)[N], std::string_view name, const std::string& what) {
  const Row* row = std::ranges::find(table, name, &Row::name);
  if (row == std::end(table))
    throw InvalidInput("unknown " + what + " '" + std::string(name) + "'");
  return *row;
}

}  // namespace

Machine Machine::For(std::string_view category, std::string_view level, const Caches& detected) {
  const Category c = Find(kCategories, category, "category");
  const Level l = Find(kLevels, level, "CPU level");
  // A large last level is shared with other cores and programs, so the category's value caps it.
  const Caches caches{detected.l1 ? detected.l1 : c.caches.l1,
                      detected.l2 ? detected.l2 : c.caches.l2,
                      detected.l3 ? std::min(detected.l3, c.caches.l3) : c.caches.l3};
  return {l.level,      l.vector_bytes,      l.accumulators,    l.level != CpuLevel::kBaseline,
          c.max_unroll, c.parallel_min_work, c.fusion_max_size, caches};
}

}  // namespace docc
