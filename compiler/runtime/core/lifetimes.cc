#include "compiler/runtime/core/lifetimes.h"

#include <algorithm>
#include <new>
#include <numeric>
#include <random>
#include <tuple>

namespace docc::runtime {
namespace {

using Order = std::vector<size_t>;

// The search ends within this fraction of the lower bound, or after about so many comparisons.
constexpr double kCloseEnough = 0.005;
constexpr double kQuickWork = 3e5, kThoroughWork = 9e8;

bool Meet(const Lifetime& a, const Lifetime& b) {
  return (a.first <= b.last) & (b.first <= a.last);
}

// Puts each buffer in the lowest gap that is left for it.
Placement InOrder(const std::vector<Lifetime>& buffers, const Order& order) {
  struct Placed : Lifetime {
    int64_t offset;
  };
  std::vector<Placed> placed;  // By offset.
  Placement result{std::vector<int64_t>(buffers.size())};
  for (const size_t k : order) {
    const Lifetime& own = buffers[k];
    int64_t end = 0;
    auto other = placed.begin();
    for (; other != placed.end() && other->offset - end < own.bytes; ++other)
      end = std::max(end, Meet(own, *other) ? other->offset + other->bytes : 0);
    result.offsets[k] = end;
    result.bytes = std::max(result.bytes, end + own.bytes);
    placed.insert(std::ranges::upper_bound(placed.begin(), other, end, {}, &Placed::offset),
                  {own, end});
  }
  return result;
}

template <typename Key>
Order Descending(size_t count, Key key) {
  Order order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), key);
  return order;
}

struct Peak {
  int64_t bytes = 0, stage = 0;
};

Peak FindPeak(const std::vector<Lifetime>& buffers) {
  const Order ends = Descending(buffers.size(), [&](size_t k) { return buffers[k].last; });
  const Order starts = Descending(buffers.size(), [&](size_t k) { return buffers[k].first; });
  Peak peak;
  int64_t alive = 0;
  auto start = starts.begin();
  for (const size_t k : ends) {
    while (buffers[*start].first > buffers[k].last) alive -= buffers[*start++].bytes;
    if ((alive += buffers[k].bytes) > peak.bytes) peak = {alive, buffers[k].last};
  }
  return peak;
}

// Gives each buffer the next size that is alive at the peak, if that is at most double. The
// versions of a growing buffer then take turns in the same few places.
std::vector<Lifetime> RoundedUp(std::vector<Lifetime> buffers, int64_t stage) {
  std::vector<int64_t> sizes;
  for (const size_t k : Descending(buffers.size(), [&](size_t k) { return buffers[k].bytes; })) {
    int64_t& bytes = buffers[k].bytes;
    const bool is_new = sizes.empty() || bytes < sizes.back() - sizes.back() / 64;
    if (is_new && Meet(buffers[k], {0, stage, stage})) sizes.push_back(bytes);
    if (!sizes.empty() && sizes.back() <= 2 * bytes) bytes = sizes.back();
  }
  return buffers;
}

// Tries orders until one is good enough or the work is used up, and keeps the best.
class Search {
 public:
  Search(const std::vector<Lifetime>& buffers, double work)
      : buffers_(buffers), peak_(FindPeak(buffers)), work_(work) {}

  Placement Run() {
    for (const bool rounds : {false, true}) {
      const std::vector<Lifetime> sized = rounds ? RoundedUp(buffers_, peak_.stage) : buffers_;
      for (const bool backwards : {true, false}) {
        for (const bool lasting_first : {true, false}) {
          if (!Try(sized, BySize(sized, backwards, lasting_first))) return best_;
        }
      }
    }
    // Each round raises the priority of the buffers that ended up highest, to place them earlier.
    std::vector<double> urgency;
    for (const Lifetime& each : buffers_) urgency.push_back(each.bytes);
    std::minstd_rand random;
    while (Try(buffers_, Descending(urgency.size(), [&](size_t k) { return urgency[k]; }))) {
      for (size_t k = 0; k < urgency.size(); ++k) {
        if (latest_.offsets[k] + buffers_[k].bytes > (peak_.bytes + best_.bytes) / 2)
          urgency[k] *= 1.2 + random() % 100 / 100.0;
      }
    }
    return best_;
  }

 private:
  // Equal sizes go in the order of time, which wastes nothing. A buffer that lasts nearly
  // throughout would cut the room of the others in two, unless it is at the bottom.
  static Order BySize(const std::vector<Lifetime>& sized, bool backwards, bool lasting_first) {
    const double begin = std::ranges::min(sized, {}, &Lifetime::first).first;
    const double end = std::ranges::max(sized, {}, &Lifetime::last).last;
    return Descending(sized.size(), [&](size_t k) {
      const auto [bytes, first, last] = sized[k];
      const bool lasts = lasting_first && static_cast<double>(last) - first >= 0.9 * (end - begin);
      return std::tuple(lasts, bytes, backwards ? last : ~first);
    });
  }

  // Returns whether to go on.
  bool Try(const std::vector<Lifetime>& sized, const Order& order) {
    latest_ = InOrder(sized, order);
    if (best_.offsets.empty() || latest_.bytes < best_.bytes) best_ = latest_;
    work_ -= (order.size() + 200.0) * (order.size() + 200.0);
    return work_ > 0 && best_.bytes > peak_.bytes * (1 + kCloseEnough);
  }

  const std::vector<Lifetime>& buffers_;
  const Peak peak_;
  double work_;
  Placement best_, latest_;
};

}  // namespace

int64_t MostAlive(const std::vector<Lifetime>& buffers) { return FindPeak(buffers).bytes; }

Placement Place(const std::vector<Lifetime>& given, int64_t alignment, Effort effort) {
  constexpr int64_t kMaxBytes = int64_t{1} << 61;
  std::vector<Lifetime> buffers = given;
  int64_t total = 0;
  for (Lifetime& each : buffers) {
    if (each.bytes < 0 || each.bytes > kMaxBytes - total) throw std::bad_alloc();
    total += each.bytes = (each.bytes + alignment - 1) & -alignment;
  }
  if (buffers.empty()) return {};
  return Search(buffers, effort == Effort::kQuick ? kQuickWork : kThoroughWork).Run();
}

}  // namespace docc::runtime
