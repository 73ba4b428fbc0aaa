#include "compiler/passes/passes.h"
#include "compiler/transforms/loops.h"

namespace docc {

void JamLoops(Function& function, const Options&) {
  function.body = RewriteLoops(function.body, {}, [](const Stmt& stmt, const Facts&) {
    const int count = As<For>(stmt)->schedule.jam;
    return Block{count > 1 ? UnrollAndJam(stmt, count).value_or(stmt) : stmt};
  });
}

}  // namespace docc
