// A plain fork-join pool, for where OpenMP cannot be used.
#pragma once

#include <atomic>
#include <cstdint>

namespace docc::runtime {

// Its threads start on first use and never end, so a pool that has run must not be destroyed.
class Pool {
 public:
  explicit Pool(int size) : size_(size) {}

  int size() const { return size_; }

  // Calls work(data, member) for each member. While another thread has the pool, only for 0.
  void Run(void (*work)(void*, int), void* data);

 private:
  void Serve(int member, uint32_t round);

  const int size_;
  int started_ = 0;
  void (*work_)(void*, int) = nullptr;
  void* data_ = nullptr;
  std::atomic<bool> busy_ = false;
  alignas(64) std::atomic<uint32_t> round_ = 0;
  alignas(64) std::atomic<uint32_t> running_ = 0;
};

}  // namespace docc::runtime
