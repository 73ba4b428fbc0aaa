#include "compiler/runtime/device/array.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "compiler/runtime/core/heap.h"

namespace docc::runtime::gpu {
namespace {

void Copy(char* to, std::span<const Elements::Axis> axes, long run, ptrdiff_t shift) {
  if (axes.empty()) return void(std::memcpy(to, to + shift, run));
  for (long k = 0; k < axes[0].extent; ++k)
    Copy(to + k * axes[0].stride, axes.subspan(1), run, shift);
}

template <size_t kBytes>
void CopyChanges(char* to, const char* before, const char* after, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kBytes) {
    if (std::memcmp(before + at, after + at, kBytes)) std::memcpy(to + at, after + at, kBytes);
  }
}

// The axes outside the longest contiguous runs, and the bytes of such a run.
std::pair<std::vector<Elements::Axis>, long> Runs(const Elements& elements) {
  std::vector<Elements::Axis> axes = elements.axes;
  std::erase_if(axes, [](auto& axis) { return axis.extent == 1; });
  std::ranges::sort(axes, std::greater(), [](auto& axis) { return std::abs(axis.stride); });
  long run = elements.item_bytes;
  for (; !axes.empty() && axes.back().stride == run; axes.pop_back()) run *= axes.back().extent;
  return {axes, run};
}

}  // namespace

std::pair<char*, char*> Elements::Bounds() const {
  char *begin = first, *end = first + item_bytes;
  for (const auto& [extent, stride] : axes) {
    if (!extent) return {first, first};
    (stride < 0 ? begin : end) += stride * (extent - 1);
  }
  return {begin, end};
}

bool Elements::IsDense() const { return Runs(*this).first.empty(); }

void Elements::CopyFrom(ptrdiff_t shift) const {
  const auto [outer, run] = Runs(*this);
  Copy(first, outer, run, shift);
}

Array::~Array() {
  if (host_owner && reinterpret_cast<uintptr_t>(host_owner) % 2 == 0) Unshare(host_owner);
}

bool Array::IsWritable() const {
  return parts.empty() || std::ranges::any_of(parts, &Elements::writable);
}

bool Array::HasOtherWriters() const {
  return is_exposed && std::ranges::any_of(parts, &Elements::has_other_writers);
}

void Array::MergeChanges(const char* after_writes) {
  // Compare in units that divide every size, offset and stride, so that none spans two elements.
  size_t boundaries = bytes;
  for (const Elements& part : parts) {
    boundaries |= part.item_bytes | (part.first - host);
    for (const Elements::Axis& axis : part.axes) boundaries |= axis.stride;
  }
  const auto copy = boundaries % 8 == 0   ? CopyChanges<8>
                    : boundaries % 4 == 0 ? CopyChanges<4>
                                          : CopyChanges<1>;
  copy(host, before_writes.get(), after_writes, bytes);
  before_writes.reset();
}

bool Array::HasGaps() const {
  return !parts.empty() && std::ranges::none_of(parts, [&](const Elements& part) {
    const auto [begin, end] = part.Bounds();
    return part.writable && part.IsDense() && static_cast<size_t>(end - begin) == bytes;
  });
}

}  // namespace docc::runtime::gpu
