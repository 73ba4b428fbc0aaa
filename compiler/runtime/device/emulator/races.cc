#include "compiler/runtime/device/emulator/races.h"

#include <algorithm>

#include "compiler/runtime/device/emulator/emulated.h"

namespace docc::emulator {

bool History::Stamp::IsBefore(const Moment& now) const {
  if (block < now.first_block_of_launch) return true;
  if (scope == kGrid || block != now.block) return false;
  return time < now.block_barrier || (scope == kThread && thread == now.thread) ||
         (scope <= kWarp && warp == now.warp && time < now.warp_barrier);
}

void History::Stamp::Add(const Moment& now) {
  const Scope both = block != now.block ? kGrid : warp != now.warp ? kBlock : kWarp;
  *this = {now.block, now.time, now.thread, static_cast<uint8_t>(now.warp),
           IsBefore(now) ? kThread : std::max(scope, both)};
}

bool History::Races(size_t size, size_t offset, size_t bytes, int kind, const Moment& now) {
  const size_t grain = bytes < 4 ? 1 : 4;
  std::vector<Place>& places = grain == 1 ? bytes_ : words_;
  if (places.empty()) places.resize(size / grain);
  for (size_t k = offset / grain; k < (offset + bytes) / grain; ++k) {
    Place& place = places[k];
    if (!place.write.IsBefore(now) || (kind != DOCC_GET && !place.reads.IsBefore(now)) ||
        (kind != DOCC_ATOMIC && !place.atomics.IsBefore(now))) {
      return true;
    }
    (kind == DOCC_GET ? place.reads : kind == DOCC_PUT ? place.write : place.atomics).Add(now);
  }
  return false;
}

void History::Clear() {
  words_.clear();
  bytes_.clear();
}

}  // namespace docc::emulator
