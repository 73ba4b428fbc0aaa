// Functions with stacks of their own, which take turns on one thread.
#pragma once

namespace docc::emulator {

class Fiber {
 public:
  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // The next Resume starts `function`, which must not return. What ran before is abandoned.
  void Prepare(void (*function)());
  void Resume();
  // Goes back to the caller of Resume.
  void Yield();

 private:
  char* stack_;
  void* own_ = nullptr;
  void* caller_ = nullptr;
};

}  // namespace docc::emulator
