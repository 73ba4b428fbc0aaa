// Memory that may have a copy on the host and one on the device.
#pragma once

#include <memory>
#include <vector>

#include "compiler/runtime/device/stream.h"

namespace docc::runtime::gpu {

// The elements of one of the caller's arrays. Strides are in bytes.
struct Elements {
  struct Axis {
    long extent, stride;
  };
  char* first;
  long item_bytes;
  std::vector<Axis> axes;
  bool writable;
  bool has_other_writers = false;  // Another thread or process may write some of them meanwhile.

  // The same address twice if there is no element.
  std::pair<char*, char*> Bounds() const;
  bool IsDense() const;
  // Takes the elements from another memory, in which each lies `shift` bytes further on.
  void CopyFrom(ptrdiff_t shift) const;
};

struct Array {
  // The address by which generated code knows the first byte.
  char* nominal;
  size_t bytes;
  char* host = nullptr;
  char* device = nullptr;
  // Whether that copy is current. New memory has neither.
  bool on_host = false, on_device = false;

  // What keeps each copy alive. The first is an owner as in heap.h, and is shared if it is a block.
  void* host_owner = nullptr;
  std::shared_ptr<DeviceMemory> memory;

  // The device's copy as it was before kernels wrote it, if only their changes may come back.
  std::unique_ptr<char[]> before_writes;

  // Where the memory is the caller's, the arrays that lie in it. Nothing between them is ours.
  std::vector<Elements> parts;
  bool is_argument = false, lives_on_device = false;
  bool is_box = false;      // It only stands for a Python object.
  bool is_exposed = false;  // Python may look at the host's copy.
  int single_reads = 0;     // Since the device last wrote it.

  Array(char* nominal, size_t bytes) : nominal(nominal), bytes(bytes) {}
  Array(const Array&) = delete;
  ~Array();

  char* In(char* copy, const void* address) const {
    return copy + (static_cast<const char*>(address) - nominal);
  }
  bool IsWritable() const;
  bool HasGaps() const;
  bool HasOtherWriters() const;
  // Stores in the host's copy what differs between `before_writes` and this, and nothing else.
  void MergeChanges(const char* after_writes);
};

}  // namespace docc::runtime::gpu
