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
};

// Small cores have little room for code and wake slowly; a server has more threads to wake than
// a desktop.
constexpr Category kCategories[] = {
    {"edge", 2, 60000, 250},
    {"desktop", 4, 10000, 600},
    {"server", 4, 14000, 600},
};

struct Level {
  std::string_view name;
  CpuLevel level;
  int vector_bytes;
};

constexpr Level kLevels[] = {
    {"baseline", CpuLevel::kBaseline, 16},
    {"avx2", CpuLevel::kAvx2, 32},
    {"avx512", CpuLevel::kAvx512, 64},
};

template <typename Row, size_t N>
Row Find(const Row (&table)[N], std::string_view name, const std::string& what) {
  const Row* row = std::ranges::find(table, name, &Row::name);
  if (row == std::end(table))
    throw InvalidInput("unknown " + what + " '" + std::string(name) + "'");
  return *row;
}

}  // namespace

Machine Machine::For(std::string_view category, std::string_view level) {
  const Category c = Find(kCategories, category, "category");
  const Level l = Find(kLevels, level, "CPU level");
  return {l.level,      l.vector_bytes,      l.level != CpuLevel::kBaseline,
          c.max_unroll, c.parallel_min_work, c.fusion_max_size};
}

}  // namespace docc
