// Why the iterations of loops must run in order.
#pragma once

#include "compiler/report/spelling.h"

namespace docc {

struct Obstacle {
  enum Kind {
    kWhile,
    kExit,      // `first` has the place of the jump.
    kHostCall,  // The same for the call.
    kSlot,      // `first` is a variable that comes to refer to another array.
    // In an earlier iteration `first`, and in a later one `second`, may name the same memory:
    kConflict,
    kOverlap,   // as their arrays overlap,
    kIndirect,  // or as a subscript depends on data.
  } kind;
  Location loop;
  bool stops_threads, stops_vectors;
  Element first, second;
};

// For a function whose loops are still as they were written.
std::vector<Obstacle> FindObstacles(const Function& function, const Spelling& spelling);

}  // namespace docc
