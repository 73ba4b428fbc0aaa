// The emulated devices, as the emulated drivers see them.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "compiler/runtime/device/emulator/grid.h"

// The emulated drivers' entry points.
#define DOCC_DRIVER extern "C" __attribute__((visibility("default")))

namespace docc::emulator {

inline constexpr int kDevices = 2;
inline constexpr int kMultiprocessors = 4;

struct Limits {
  size_t shared_bytes;
  uint64_t threads_across;  // Of the grid, in one dimension.
};

// Work waits in its stream for as long as it may, so a missing synchronization shows. `device` is
// the caller's current one, or -1. Unlike on a GPU, a fault is reported once and then forgotten.
class Machine {
 public:
  using Work = std::function<std::optional<Fault>()>;

  // Holds the machine's lock for as long as it lives.
  struct Locked {
    std::unique_lock<std::mutex> lock;
    Machine* machine;
    Machine* operator->() const { return machine; }
  };
  static Locked Get();

  Status CreateStream(int device, void** stream);
  Status DestroyStream(int device, void* stream);
  Status Synchronize(int device, void* stream);
  Status SynchronizeAll(int device);
  Status Enqueue(int device, void* stream, Work work);
  // Such a stream only says that it is capturing. Null for an unknown one.
  bool* Capturing(int device, void* stream);

  Status Allocate(int device, void* stream, size_t bytes, void** address);
  Status Free(int device, void* stream, void* address);
  Status Upload(int device, void* stream, void* to, const void* from, size_t bytes);
  Status Download(int device, void* stream, void* to, const void* from, size_t bytes);
  Status Fill(int device, void* stream, void* to, unsigned char value, size_t bytes);
  Status DeviceOf(const void* address, int* device);
  // Where the bytes are kept, or null.
  char* Translate(const void* address, size_t bytes);

  Status LoadModule(int device, const char* path, void** module);
  Status FindKernel(void* module, const char* name, void** kernel);
  Status Start(int device, void* stream, void* kernel, docc_dim3 grid, docc_dim3 block,
               size_t shared_bytes, void** arguments, const Limits& limits);

  // Null for an unknown status.
  static const char* Describe(int status);

  // Runs all that waits, so that the counters are complete.
  void Drain();

  Counters counters = {};
  int transaction_counts = 0;  // How many callers ask for them.
  void (*after_next_launch)() = nullptr;
  Memory memory;

 private:
  struct Stream {
    int device;
    std::deque<Work> queue;
    std::optional<Fault> fault;
    bool is_capturing = false;
  };
  struct Module {
    void* library;
    int device;
  };

  Stream* Find(int device, void* stream);
  static void Drain(Stream& stream);
  Status Transfer(int device, void* stream, const void* address, size_t bytes,
                  std::function<void(char*)> move);

  std::map<std::pair<int, void*>, Stream> streams_;
  uintptr_t next_stream_ = 0x100;
  std::list<Module> modules_;
  std::list<Kernel> kernels_;
};

}  // namespace docc::emulator
