#include "compiler/runtime/collections/collector.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <new>
#include <utility>

namespace docc::runtime {
namespace {

constexpr int kPageWords = 512;
// A large block starts this far into its memory, and so on a cache line, after its header.
constexpr int kLargeOffset = 8;

Reference ReferenceTo(void* address) {
  return reinterpret_cast<intptr_t>(address) / sizeof(int64_t);
}

// Nothing for an argument, which the caller keeps alive.
int64_t WordsOf(void* owner) {
  return reinterpret_cast<uintptr_t>(owner) % 2 || !owner ? 0 : Bytes(owner) / sizeof(int64_t) + 16;
}

}  // namespace

Collector& Collector::Of(Context& context) {
  if (!context.collector) {
    auto made = std::make_unique<Collector>(context.blocks);
    auto drop = [](void* each) { delete static_cast<Collector*>(each); };
    if (!context.blocks.Adopt(made.get(), drop)) throw std::bad_alloc();
    context.collector = made.release();
  }
  return *context.collector;
}

Reference Collector::Page::End() const { return first + kPageWords / block_words * block_words; }

void* Collector::Owner(size_t words) {
  void* owner = memory_.Allocate(words * sizeof(int64_t));
  if (!owner) throw std::bad_alloc();
  return owner;
}

void Collector::Recycle(Reference block, int block_words) {
  HeaderOf(block).state = Header::kFree;
  *At(block) = free_[block_words];
  free_[block_words] = block;
}

// Pages are allocated in ever longer runs. The runtime keeps long ones for the next call, which is
// then spared their page faults.
Reference Collector::NewPage() {
  constexpr size_t kLongestRun = 512;
  if (spare_pages_.empty()) {
    const size_t count = std::min(std::bit_ceil(pages_.size() + 1), kLongestRun);
    const Reference run = ReferenceTo(Owner(count * kPageWords));
    for (size_t k = count; k-- > 0;) spare_pages_.push_back(run + k * kPageWords);
  }
  const Reference page = spare_pages_.back();
  spare_pages_.pop_back();
  return page;
}

void Collector::AddPage(int block_words) {
  const Page page = pages_.emplace_back(NewPage() + 1, block_words);
  for (Reference end = page.End(); end > page.first; end -= block_words)
    Recycle(end - block_words, block_words);
}

Reference Collector::NewLargeBlock(int64_t words) {
  return *large_.insert(ReferenceTo(Owner(words + kLargeOffset)) + kLargeOffset).first;
}

void Collector::Free(Reference block) {
  if (!block) return;
  const int64_t words = HeaderOf(block).BlockWords();
  budget += words;
  if (words <= kSmall) return Recycle(block, words);
  large_.erase(block);
  Release(At(block - kLargeOffset));
}

void Collector::Own(Reference block) {
  arrays_.push_back(block);
  void* owner = *At<void*>(block);
  Retain(owner);
  // Many views of one large array would otherwise each bring on a collection.
  if (owner != std::exchange(last_owner_, owner)) budget -= WordsOf(owner);
}

// The pages must be sorted.
bool Collector::IsInUse(Reference root) const {
  const auto after = std::ranges::upper_bound(pages_, root, {}, &Page::first);
  if (after == pages_.begin() || root >= after[-1].End()) return large_.contains(root);
  return (root - after[-1].first) % after[-1].block_words == 0 &&
         HeaderOf(root).state != Header::kFree;
}

void Collector::Collect(std::span<const Reference> roots) {
  std::vector<Reference> pending;
  auto reach = [&](Reference block) {
    if (!block || HeaderOf(block).state == Header::kReached) return;
    HeaderOf(block).state = Header::kReached;
    if (HeaderOf(block).references) pending.push_back(block);
  };
  std::ranges::sort(pages_, {}, &Page::first);
  for (const std::span<const Reference> some : {roots, std::span<const Reference>(held)}) {
    for (const Reference root : some) {
      if (IsInUse(root)) reach(root);
    }
  }
  while (!pending.empty()) {
    const Reference block = pending.back();
    const Header header = HeaderOf(block);
    pending.pop_back();
    for (int64_t item = 0; item < header.items; ++item) {
      for (int k = 0; k < header.references; ++k) reach(At(block)[item * header.words + k]);
    }
  }
  // The heap may double, so the time of all collections is in proportion to what is allocated. One
  // that is still small may grow faster.
  constexpr int64_t kExtraBudget = 2 << 20;
  const int64_t in_arrays = SweepArrays();
  const int64_t live = in_arrays + SweepPages() + SweepLarge();
  budget = std::max(live + std::min(2 * live, kExtraBudget), kLeastBudget);
}

int64_t Collector::SweepArrays() {
  std::unordered_set<void*> kept;
  int64_t words = 0;
  std::erase_if(arrays_, [&](Reference block) {
    void* owner = *At<void*>(block);
    if (HeaderOf(block).state != Header::kReached) return Release(owner), true;
    if (kept.insert(owner).second) words += WordsOf(owner);
    return false;
  });
  last_owner_ = nullptr;
  return words;
}

int64_t Collector::SweepPages() {
  int64_t kept = 0, idle = 0;
  std::ranges::fill(free_, 0);
  std::erase_if(pages_, [&](const Page& page) {
    const int words = page.block_words;
    const Reference others = free_[words];
    const int64_t before = kept;
    for (Reference block = page.End() - words; block >= page.first; block -= words) {
      if (HeaderOf(block).state == Header::kReached) {
        HeaderOf(block).state = Header::kInUse;
        kept += words;
      } else {
        Recycle(block, words);
      }
    }
    // Some empty pages stay, for the blocks that come before the next collection.
    if (kept > before || (idle += kPageWords) <= 2 * kLeastBudget) return false;
    free_[words] = others;
    spare_pages_.push_back(page.first - 1);
    return true;
  });
  return kept;
}

int64_t Collector::SweepLarge() {
  int64_t kept = 0;
  std::erase_if(large_, [&](Reference block) {
    Header& header = HeaderOf(block);
    if (header.state == Header::kReached) {
      header.state = Header::kInUse;
      kept += header.BlockWords();
      return false;
    }
    Release(At(block - kLargeOffset));
    return true;
  });
  return kept;
}

int64_t Collector::ReservedWords() const {
  int64_t words = (pages_.size() + spare_pages_.size()) * kPageWords;
  for (const Reference block : large_) words += HeaderOf(block).BlockWords();
  return words;
}

}  // namespace docc::runtime
