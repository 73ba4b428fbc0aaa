#include "compiler/driver/driver.h"

#include "compiler/codegen/emit.h"
#include "compiler/ir/verifier.h"
#include "compiler/passes/cpu/passes.h"
#include "compiler/passes/pipeline.h"

namespace docc {

Module Optimize(Module module, const Options& options,
                const std::function<void(std::string_view pass, Module)>& observer) {
  const Observer of_entry = [&](std::string_view pass, const Function& entry) {
    Module so_far = module;
    so_far.functions.back() = entry;
    observer(pass, std::move(so_far));
  };
  for (Function& function : module.functions) {
    const bool is_observed = observer && &function == &module.entry();
    function = Optimize(std::move(function), options, is_observed ? of_entry : nullptr);
  }
  return module;
}

Module WithCopiesShared(const Module& module, const Options& options) {
  if (options.OnGpu() || options.disabled.contains("share")) return module;
  Module shared = ShareCopies(module, options);
  if (shared.functions.size() > module.functions.size()) Verify(shared);
  return shared;
}

std::string WriteC(const Module& module, const Options& options, const Output& output) {
  // A probe belongs to one place in the source, so each copy needs code of its own.
  const auto& [clocks, captures, lines] = output.probes;
  auto at = [&](Location place) {
    const Options& own = options.At(place);
    return NestOptions{own.target.parallel_min_work, own.gpu_lanes, own.gpu_library};
  };
  return EmitC(clocks || captures || lines ? module : WithCopiesShared(module, options),
               {.target = options.target,
                .fuse_multiply_add = options.FusesMultiplyAdd(),
                .approximate_math = options.approximate_math,
                .precision = options.precision,
                .at = at,
                .probes = output.probes,
                .linked_entry = output.linked_entry});
}

}  // namespace docc
