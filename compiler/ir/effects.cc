#include "compiler/ir/effects.h"

#include <algorithm>

namespace docc {
namespace {

// One overload for each kind, and no default: a kind without one does not compile.

OwnEffects Of(const Let&) { return {}; }

// Running out of memory does not count as a failure here, so passes may move it past checks.
OwnEffects Of(const Alloc&) { return {}; }

OwnEffects Of(const View& view) { return {.addressed = {view.base}, .opaque = view.base->is_slot}; }

OwnEffects Of(const Bind& bind) {
  return {.writes = {bind.slot}, .addressed = {bind.base}, .opaque = true};
}

OwnEffects Of(const Store& store) {
  OwnEffects effects{.writes = {store.buffer}};
  if (store.reduce) effects.reads = {store.buffer};
  return effects;
}

OwnEffects Of(const For&) { return {}; }
OwnEffects Of(const Repeat&) { return {}; }
OwnEffects Of(const If&) { return {}; }
OwnEffects Of(const Scope&) { return {}; }
OwnEffects Of(const Exit& exit) { return {.jump = exit.label}; }
OwnEffects Of(const Check&) { return {.failures = 1}; }

OwnEffects Of(const Call& call) {
  auto joined = [](std::vector<Buffer> first, const std::vector<Buffer>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  OwnEffects effects{.reads = joined(call.reads, call.writes),
                     .writes = joined(call.writes, call.results),
                     .failures = call.fails ? 2 : 0};
  effects.addressed = joined(effects.reads, call.results);
  effects.opaque = call.opaque || std::ranges::any_of(effects.addressed, &BufferNode::is_slot);
  return effects;
}

// All that it does is in its block, `loops`.
OwnEffects Of(const Contract&) { return {}; }

}  // namespace

OwnEffects EffectsOf(const Stmt& stmt) {
  return std::visit([](const auto& kind) { return Of(kind); }, stmt->kind);
}

}  // namespace docc
