#include "compiler/bindings/array_memory.h"

#include <algorithm>
#include <cstring>

#include "compiler/runtime/core/heap.h"

namespace docc::bindings {
namespace {

// NumPy also takes an array's scratch memory, as for a sort, from that array's allocator.
void* Allocate(void*, size_t bytes) {
  runtime::BlockList blocks;
  void* owner = blocks.Allocate(bytes);
  if (owner) runtime::Share(owner);
  return owner;
}

void* AllocateZeros(void*, size_t count, size_t item_bytes) {
  size_t bytes;
  void* owner =
      __builtin_mul_overflow(count, item_bytes, &bytes) ? nullptr : Allocate(nullptr, bytes);
  return owner ? std::memset(owner, 0, bytes) : nullptr;
}

void Free(void*, void* owner, size_t) {
  if (!owner) return;
  runtime::SetHolder(owner, nullptr);
  runtime::Unshare(owner);
}

void* Reallocate(void*, void* old, size_t bytes) {
  void* owner = Allocate(nullptr, bytes);
  if (owner && old) {
    std::memcpy(owner, old, std::min(bytes, runtime::Bytes(old)));
    Free(nullptr, old, 0);
  }
  return owner;
}

}  // namespace

void GiveBlock(PyArrayObject* array) {
  static PyDataMem_Handler handler{"docc", 1, {nullptr, Allocate, AllocateZeros, Reallocate, Free}};
  static PyObject* const capsule =
      Checked(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  runtime::Share(PyArray_DATA(array));
  runtime::SetHolder(PyArray_DATA(array), array);
  reinterpret_cast<PyArrayObject_fields*>(array)->mem_handler = Py_NewRef(capsule);
  PyArray_ENABLEFLAGS(array, NPY_ARRAY_OWNDATA);
}

}  // namespace docc::bindings
