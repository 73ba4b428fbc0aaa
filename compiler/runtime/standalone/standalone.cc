// The runtime as an exported library carries it. docc/_tools/export/support.h declares these again.

#include "compiler/runtime/core/call.h"
#include "compiler/runtime/core/library.h"
#include "compiler/runtime/os/cpu.h"

namespace {

struct NoHost final : docc::runtime::Host {
  bool Poll() override { return true; }
  bool Serve(int, const docc_word*, docc_word*, docc::runtime::BlockList&) override {
    return false;
  }
};

}  // namespace

extern "C" {

// Returns the entry's status, or -1 if the CPU lacks the level. `owners` lists the result words
// whose memory the caller keeps, and ends with -1. After a failure, `outcome` says what went wrong.
int docc_standalone_run(int level, docc::runtime::Entry entry, const docc_word* arguments,
                        docc_word* results, const int* owners, docc_context* outcome) {
  const docc::os::CpuLevel& cpu = docc::os::CpuLevels()[level];
  if (!cpu.is_supported()) return -1;
  NoHost host;
  docc::runtime::Context context(&host, cpu.isa);
  const int status = entry(&context, arguments, results);
  for (; status == DOCC_OK && *owners >= 0; ++owners) {
    docc_word& owner = results[*owners];
    if (owner.i % 2) owner.p = nullptr;
    if (owner.p) docc::runtime::Share(owner.p);
  }
  *outcome = context;
  return status;
}

void* docc_standalone_allocate(long bytes) {
  docc::runtime::BlockList blocks;
  void* owner = blocks.Allocate(bytes);
  if (owner) docc::runtime::Share(owner);
  return owner;
}

void docc_standalone_free(void* owner) {
  if (owner) docc::runtime::Unshare(owner);
}
}
