// Runs the matrix library within a call.
#pragma once

#include <atomic>
#include <thread>

#include "compiler/runtime/core/call.h"

namespace docc::runtime {

// Lets the library use the team, and hear of interrupts.
class LibraryThreads : public kernels::Threads {
 public:
  LibraryThreads(Context& call, bool threaded);
  LibraryThreads(const LibraryThreads&) = delete;

  // Converts the matrix library's status to that of generated code.
  int Finish(kernels::GemmStatus status);

 private:
  static bool IsCancelled(void* self);

  Context& call_;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace docc::runtime
