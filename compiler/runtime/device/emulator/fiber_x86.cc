#include <sys/mman.h>

#include <new>

#include "compiler/runtime/device/emulator/fiber.h"

// Not swapcontext, which makes a system call at each switch, nor Boost for these few instructions.
extern "C" void docc_switch_stack(void** save, void* next);
asm(R"(
  .text
  .type docc_switch_stack, @function
docc_switch_stack:
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
)");

namespace docc::emulator {
namespace {

constexpr int kStackBytes = 256 << 10, kGuardBytes = 4096, kSavedRegisters = 6;

}  // namespace

Fiber::Fiber() {
  void* memory = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  mprotect(memory, kGuardBytes, PROT_NONE);
  stack_ = static_cast<char*>(memory);
}

Fiber::~Fiber() { munmap(stack_, kStackBytes); }

void Fiber::Prepare(void (*function)()) {
  // A function expects a return address on top of a stack that is aligned to 16 bytes.
  void** top = reinterpret_cast<void**>(stack_ + kStackBytes) - 2;
  *top = reinterpret_cast<void*>(function);
  own_ = top - kSavedRegisters;
}

void Fiber::Resume() { docc_switch_stack(&caller_, own_); }

void Fiber::Yield() { docc_switch_stack(&own_, caller_); }

}  // namespace docc::emulator
