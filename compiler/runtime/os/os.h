// All that the runtime asks of the operating system, beyond the C++ standard library.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace docc::os {

// Virtual memory. Addresses and sizes are multiples of the page size.

size_t PageBytes();
uint64_t PhysicalBytes();
// The most address space that the process may reserve (`ulimit -v`), or UINT64_MAX.
uint64_t AddressLimit();
// Addresses that fault until they are committed, unless `commits`. Null if there are none left.
void* Reserve(size_t bytes, size_t alignment, bool commits);
void Unreserve(void* address, size_t bytes);
bool Commit(void* address, size_t bytes);
void Decommit(void* address, size_t bytes);
bool IsResident(void* page);
// Whether all of any memory can be read. It takes a system call for every thousand pages.
bool IsReadable(std::span<const char> memory);

enum class Advice {
  kUseHugePages,
  kMayReclaim,  // Until a page is next written, the system may replace it with zeros.
  kReclaimNow,  // The pages take no memory until they are next used, and then hold zeros.
};
// False if the system does not support the advice.
bool Advise(void* address, size_t bytes, Advice advice);

// Shared libraries, which are never unloaded. After a null result, LibraryError gives the reason.

void* OpenLibrary(const char* path);
void* FindLoadedLibrary(const char* name);
void* FindSymbol(void* library, const char* name);
const char* LibraryError();
// The path of the library that defines the symbol, or null.
const char* LibraryOf(void* symbol);
// A number that grows whenever the process loads a library. It takes the loader's lock.
uint64_t LibrariesLoaded();
// Throws the std::runtime_error of the system's C++ library, which other libraries can catch,
// unlike that of our static copy. No frame of ours above it may have anything to destroy.
[[noreturn]] void ThrowSystemRuntimeError(const char* message);

// Files. After an empty result, errno gives the reason.

// The path of a new file with this content, which lasts as long as the process.
std::string MemoryFile(std::span<const char> content);
// The path of a new folder whose name starts with `stem`. The parent is made if it is missing.
std::string NewFolder(const std::string& parent, const std::string& stem);

// Processes and threads.

int ProcessId();
long ThreadId();
bool IsMainThread();
// That of the calling thread. It grows towards its start.
std::span<const char> Stack();
// The three handlers run before a fork, and after it in each process. Any may be null.
bool AtFork(void (*before)(), void (*in_parent)(), void (*in_child)());
// Has the handler run if the main thread ends before the process. Only that thread can ask for it.
bool AtEndOfMainThread(void (*handler)());
// Starts a thread that gets none of the signals that are sent to the process. Throws if it cannot.
void StartThread(std::function<void()> body);
// Whether the process came from fork and has not called exec, even if we were loaded after that.
bool CameFromFork();

// The cores in the calling thread's affinity mask, but no more than the quota.
int UsableCores();
// The process's quota of CPU time, in cores and rounded up. Tests give a `root` for /proc and /sys.
std::optional<int> QuotaCores(const std::string& root = "");
// The processor's model, or else its family.
std::string CpuName();
// The core that runs the calling thread, or -1.
int CurrentCore();
// If the calling thread is on that core, moves it to another at once.
void LeaveCore(int core);

// Performance counters. The first two are the calling thread's, and the third is the process's.

std::chrono::nanoseconds CpuTime();
long Preemptions();
int64_t PageFaults();
// That of any thread of the process, by its ThreadId. Zero once it has ended.
std::chrono::nanoseconds CpuTimeOf(long thread);

enum class Event { kCycles, kInstructions, kCacheMisses, kBranchMisses, kPageFaults };
inline constexpr size_t kMaxEvents = 5;

// Totals so far. An event is running only while the system gives it one of the few counters.
struct EventReading {
  int64_t count, time_enabled, time_running;
};

// Counts events of one thread, in user mode. Those that the system refuses have no reading.
class EventGroup {
 public:
  EventGroup(std::span<const Event> events, long thread);
  EventGroup(const EventGroup&) = delete;
  ~EventGroup();

  bool empty() const { return handles_.empty(); }
  std::array<std::optional<EventReading>, kMaxEvents> Read() const;

 private:
  std::vector<int> handles_, positions_;  // Of each event that is counted.
};

}  // namespace docc::os
