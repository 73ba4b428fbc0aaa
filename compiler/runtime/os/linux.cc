// Virtual memory, shared libraries, processes and threads on Linux.

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "compiler/runtime/os/os.h"

namespace docc::os {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr int kUsable = PROT_READ | PROT_WRITE;

size_t PageBytes() { return sysconf(_SC_PAGESIZE); }
uint64_t PhysicalBytes() { return sysconf(_SC_PHYS_PAGES) * PageBytes(); }

uint64_t AddressLimit() {
  rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) ? RLIM_INFINITY : limit.rlim_cur;
}

void* Reserve(size_t bytes, size_t alignment, bool commits) {
  void* mapped = mmap(nullptr, bytes + alignment, commits ? kUsable : PROT_NONE, kAnonymous, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % alignment;
  char* aligned = static_cast<char*>(mapped) + skipped;
  if (skipped) munmap(mapped, skipped);
  munmap(aligned + bytes, alignment - skipped);
  return aligned;
}

void Unreserve(void* address, size_t bytes) { munmap(address, bytes); }
bool Commit(void* address, size_t bytes) { return mprotect(address, bytes, kUsable) == 0; }

void Decommit(void* address, size_t bytes) {
  mmap(address, bytes, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0);
}

bool IsResident(void* page) {
  unsigned char state = 1;
  mincore(page, 1, &state);
  return state & 1;
}

bool Advise(void* address, size_t bytes, Advice advice) {
  constexpr int kNumbers[] = {MADV_HUGEPAGE, MADV_FREE, MADV_DONTNEED};
  return madvise(address, bytes, kNumbers[static_cast<int>(advice)]) == 0;
}

void* OpenLibrary(const char* path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

// A static program has no libraries, and with some versions of glibc it crashes if it asks for one.
void* FindLoadedLibrary(const char* name) {
  const auto names_a_loader = [](dl_phdr_info* program, size_t, void*) {
    for (int k = 0; k < program->dlpi_phnum; ++k)
      if (program->dlpi_phdr[k].p_type == PT_INTERP) return 1;
    return -1;
  };
  const bool is_dynamic = dl_iterate_phdr(names_a_loader, nullptr) > 0;
  return is_dynamic ? dlopen(name, RTLD_NOW | RTLD_NOLOAD) : nullptr;
}

void* FindSymbol(void* library, const char* name) { return dlsym(library, name); }

const char* LibraryError() {
  const char* reason = dlerror();
  return reason ? reason : "";
}

const char* LibraryOf(void* symbol) {
  Dl_info info;
  return dladdr(symbol, &info) ? info.dli_fname : nullptr;
}

uint64_t LibrariesLoaded() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* out) {
        *static_cast<uint64_t*>(out) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

void ThrowSystemRuntimeError(const char* message) {
  void* runtime = OpenLibrary("libstdc++.so.6");
  if (void* thrower = runtime ? dlsym(runtime, "_ZSt21__throw_runtime_errorPKc") : nullptr)
    reinterpret_cast<void (*)(const char*)>(thrower)(message);
  std::fprintf(stderr, "%s\n", message);
  std::abort();
}

int ProcessId() { return getpid(); }
long ThreadId() { return syscall(SYS_gettid); }
bool IsMainThread() { return ThreadId() == getpid(); }

std::span<const char> Stack() {
  pthread_attr_t attributes;
  void* start = nullptr;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return {static_cast<const char*>(start), bytes};
}

bool AtFork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

bool AtEndOfMainThread(void (*handler)()) {
  pthread_key_t key;
  const auto call = [](void* handler) { reinterpret_cast<void (*)()>(handler)(); };
  return IsMainThread() && !pthread_key_create(&key, call) &&
         !pthread_setspecific(key, reinterpret_cast<void*>(handler));
}

// A thread starts with its creator's mask. Faults and a profiler's samples concern the thread
// itself.
void StartThread(std::function<void()> body) {
  struct Blocking {
    Blocking() {
      sigset_t most;
      sigfillset(&most);
      for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
        sigdelset(&most, own);
      pthread_sigmask(SIG_BLOCK, &most, &before);
    }
    ~Blocking() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before;
  } blocking;
  std::thread(std::move(body)).detach();
}

// The kernel's flags are the ninth field of the process's status.
bool CameFromFork() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  char status[512] = {};
  if (FILE* file = std::fopen("/proc/self/stat", "re")) {
    status[std::fread(status, 1, sizeof status - 1, file)] = '\0';
    std::fclose(file);
  }
  const char* fields = std::strrchr(status, ')');
  unsigned flags = 0;
  return fields && std::sscanf(fields, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
         (flags & kForkedWithoutExec);
}

}  // namespace docc::os
