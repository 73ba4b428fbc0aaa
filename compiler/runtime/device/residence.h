// Keeps track of where each array of a call is, and moves it only when the other side needs it.
#pragma once

#include <span>

#include "compiler/runtime/device/array.h"
#include "compiler/runtime/device/queue.h"

namespace docc::runtime::gpu {

struct Argument {
  int position;
  Elements elements;
  bool on_device;
  bool is_blank = false;  // Its contents do not matter yet.
};

// An owner is 2 * position + 1 for an argument, or else a block that refers to an Array.
class Residence {
 public:
  Residence(Queue& queue, BlockList& blocks) : queue_(queue), blocks_(blocks) {}

  // From now on, new memory is zeroed, so that a capture cannot show what it held before.
  void ClearNewMemory() { clears_new_memory_ = true; }

  // Arguments that overlap become one array.
  void Declare(std::vector<Argument> arguments);
  // Makes the argument at `position` refer to the memory of `owner`.
  void Alias(int position, void* owner) { arguments_[position] = *Find(owner); }

  void* Allocate(size_t bytes);
  // Brings the operands to one side, and replaces their nominal addresses with real ones.
  void Place(std::span<docc_operand> operands, bool on_device);
  void Read(void* owner, const void* address, void* value, size_t bytes);

  // Turns a slot into one that Python can make an array of, on the host or on the device.
  void Give(docc_word* slot, bool on_device, bool is_result);
  // Turns a slot that refers to an array of Python's into one of ours.
  void Take(docc_word* slot, const Elements& elements, bool is_box);
  // Before a host call: updates every array that Python can see, and assumes that Python writes it.
  void Publish();
  // At the end of a call: updates the caller's arrays, and every host copy that Python has seen.
  void WriteBack();

  // Whether the caller could see the memory after a failure.
  bool IsVisible(void* owner) const;
  bool copied_arguments() const { return copied_arguments_; }

 private:
  using Shared = std::shared_ptr<Array>;

  const Shared* Find(void* owner) const;
  void* Own(Shared array);
  void ToDevice(Array& array, int access, size_t filled_bytes = 0);
  void ToHost(Array& array, int access);

  Queue& queue_;
  BlockList& blocks_;
  std::map<int, Shared> arguments_;
  std::vector<Shared> visible_;  // To Python, on either side.
  bool copied_arguments_ = false, clears_new_memory_ = false;
};

}  // namespace docc::runtime::gpu
