// PyTorch's pluggable allocator. docc.memory installs it, and it is no part of the C ABI.
#pragma once

#include "compiler/runtime/memory/docc_memory.h"

extern "C" {
#pragma GCC visibility push(default)

// The others use the shared pools with these options, whatever their device.
int docc_memory_torch_configure(const docc_memory_options* options, size_t options_size);
// Throws std::runtime_error, as PyTorch would not notice a null pointer.
void* docc_memory_torch_alloc(size_t bytes, int device, void* stream);
// For a torch MemPool. Returns null when full, which tells PyTorch to empty its cache.
void* docc_memory_torch_alloc_segment(size_t bytes, int device, void* stream);
void docc_memory_torch_free(void* address, size_t bytes, int device, void* stream);
void docc_memory_torch_record_stream(void* address, void* stream);
void docc_memory_torch_empty_cache(void);

#pragma GCC visibility pop
}
