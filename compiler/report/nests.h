// The loop nests of a function, described so that similar ones can be found.
#pragma once

#include <string>

#include "compiler/report/example.h"

namespace docc {

// Loops that get one schedule, as they come from one line or have been fused.
struct Nest {
  std::set<Location> places;
  // Counts of what the loops do, and their sizes in the example. Names and lines play no part.
  std::map<std::string, double> features;
};

// `normal` is `traced` after Normalize.
std::vector<Nest> FindNests(const Function& traced, const Function& normal, Example example);

}  // namespace docc
