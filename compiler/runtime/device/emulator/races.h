// Finds accesses of two threads to one place, with no barrier between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace docc::emulator {

// The thread that is running. Blocks are numbered in the order in which they run, across launches,
// and the time goes up at each barrier.
struct Moment {
  uint32_t block, first_block_of_launch;
  uint32_t time, block_barrier, warp_barrier;
  uint16_t thread, warp;
};

// The last accesses to each place of some memory.
class History {
 public:
  // Returns whether the access races with an earlier one. `kind` is DOCC_GET or one of its kin.
  bool Races(size_t size, size_t offset, size_t bytes, int kind, const Moment& now);
  void Clear();

 private:
  // Readers that nothing orders are merged, into the least scope that holds them all.
  enum Scope : uint8_t { kThread, kWarp, kBlock, kGrid };
  struct Stamp {
    uint32_t block, time;
    uint16_t thread;
    uint8_t warp;
    Scope scope;

    bool IsBefore(const Moment& now) const;
    void Add(const Moment& now);
  };
  struct Place {
    Stamp write, reads, atomics;
  };

  std::vector<Place> words_, bytes_;
};

}  // namespace docc::emulator
