#include "compiler/passes/cpu/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {

void JamLoops(Function& function, const Options& options) {
  function.body = RewriteLoops(function.body, {}, [&](const Stmt& stmt, const Facts&) {
    const int count = As<For>(stmt)->cpu().jam;
    const std::optional<Stmt> jammed = count > 1 ? UnrollAndJam(stmt, count) : std::nullopt;
    if (jammed) options.Note("jammed", stmt, {}, std::to_string(count));
    return Block{jammed.value_or(stmt)};
  });
}

}  // namespace docc
