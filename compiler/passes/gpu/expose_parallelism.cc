
#include "compiler/analysis/dependence.h"
#include "compiler/passes/gpu/passes.h"
#include "compiler/transforms/loops.h"
#include "compiler/transforms/scans.h"

namespace docc {
namespace {

// for i { for j { A } }   =>   for j { for i { A } }, if only the loop over j is parallel.
// Failing that, it tries to make the loop a scan. The loops inside have already been handled.
Block Expose(const Stmt& given, const Facts& facts) {
  const Stmt stmt = WithLetsInside(given);
  if (IsParallel(stmt, facts)) return {stmt};
  if (const auto swapped =
          InnerIsParallelThroughout(stmt, facts) ? Interchange(stmt, facts) : std::nullopt) {
    const For& outer = *As<For>(*swapped);
    return {WithBody(*swapped, Expose(outer.body[0], facts.Inside(outer)))};
  }
  return {WithRunningScalar(given, facts).value_or(given)};
}

}  // namespace

void ExposeParallelism(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, Facts::AtEntry(function), Expose);
}

}  // namespace docc
