// The C ABI of libdocc_memory: a pool of device memory, and a planner of lifetimes.
//
// Any thread may call any function, and a mock pool survives fork. Each that returns an int returns
// a status, and changes nothing unless that is DOCC_MEMORY_OK. Later versions only add functions,
// and fields at the ends of structs, whose sizes are therefore passed along.
#ifndef DOCC_MEMORY_H_
#define DOCC_MEMORY_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { DOCC_MEMORY_ABI_VERSION = 1, DOCC_MEMORY_ALIGNMENT = 512 };

enum {
  DOCC_MEMORY_OK,
  DOCC_MEMORY_FULL,      // The pool stays usable.
  DOCC_MEMORY_INVALID,   // A bad argument, such as an address that is not of a live block.
  DOCC_MEMORY_FAILED,    // The driver is missing, or has reported an error.
  DOCC_MEMORY_CAPTURING  // The stream goes into a graph, which could run after the block was
                         // reused.
};

enum {
  DOCC_MEMORY_AUTO,  // The first of the next three that works. With OCL_FORCE_MOCK=1, the mock.
  DOCC_MEMORY_CUDA,
  DOCC_MEMORY_ROCM,
  DOCC_MEMORY_MOCK,       // The host's virtual memory. Its streams are always idle.
  DOCC_MEMORY_ACCOUNTING  // The mock with no memory behind its addresses.
};

// Zero is the default of each field.
typedef struct {
  int32_t backend, device;
  uint64_t capacity;  // The most bytes to reserve. By default, all that the device has.
  // The pool takes idle pages out of its holes, rather than reserve this share more than was ever
  // live. The default is 0.03. With INFINITY it does so only when it is full.
  double slack;
  const char* driver;  // The path of libcuda or libamdhip64.
  // Whether to do without virtual memory, as DOCC_MEMORY_PLAIN=1 also says. Unless that is 0, so
  // do a pool on ROCm, and a shared pool in a process that sees several devices.
  int32_t plain;
} docc_memory_options;

typedef struct {
  uint64_t live_bytes, peak_live_bytes;          // As they were asked for.
  uint64_t reserved_bytes, peak_reserved_bytes;  // Taken from the device.
  uint64_t largest_free_bytes;                   // Of the holes in what is reserved.
  uint64_t capacity_bytes;
  uint64_t available_bytes;  // Its idle pages, and what it could still reserve.
  uint64_t moved_bytes;      // Of all the pages that were mapped at another address.
  uint64_t n_allocations, n_frees;
  uint64_t n_retries, n_oom;  // The requests that found the device full, and those that failed.
  int32_t backend, device;
} docc_memory_stats;

enum { DOCC_MEMORY_ALLOCATED, DOCC_MEMORY_FREED, DOCC_MEMORY_USED, DOCC_MEMORY_RESIZED };

// This struct never grows.
typedef struct {
  uint64_t kind, nanoseconds, address, bytes, stream;
  uint64_t reserved_bytes;  // Afterwards.
} docc_memory_event;

// Nor does this one. The buffer is alive from its first stage to its last, both included.
typedef struct {
  int64_t bytes, first, last;
} docc_memory_buffer;

typedef struct docc_memory_pool docc_memory_pool;

int docc_memory_abi_version(void);
// Why this thread's last failed call did.
const char* docc_memory_error(void);

// `options` may be null.
int docc_memory_create(const docc_memory_options* options, size_t options_size,
                       docc_memory_pool** pool);
// The process's pool for the device, which docc's own GPU code and hooks use. The first
// call for it gives its options.
int docc_memory_shared(const docc_memory_options* options, size_t options_size,
                       docc_memory_pool** pool);
// Waits for the device, and frees all blocks. Does nothing for null or a shared pool.
void docc_memory_destroy(docc_memory_pool* pool);

// A stream is a CUstream or a hipStream_t. A block may be used on the stream that it was allocated
// for, and freed while that still has work to do. All its streams must exist until it is freed.
int docc_memory_malloc(docc_memory_pool* pool, size_t bytes, void* stream, void** address);
// Ignores null.
int docc_memory_free(docc_memory_pool* pool, void* address);
// Keeps the contents. If the block moves, they are copied on its stream.
int docc_memory_realloc(docc_memory_pool* pool, void** address, size_t bytes);
// Says that another stream uses the block, so that it is not reused until that has caught up too.
int docc_memory_record_stream(docc_memory_pool* pool, void* address, void* stream);
// Waits for the work on freed blocks, and gives back all pages that no live block touches.
int docc_memory_trim(docc_memory_pool* pool);

int docc_memory_get_stats(docc_memory_pool* pool, docc_memory_stats* stats, size_t stats_size);
int docc_memory_reset_peaks(docc_memory_pool* pool);
// Changes these two options, where they are not 0. What is reserved already stays.
int docc_memory_set_limits(docc_memory_pool* pool, uint64_t capacity, double slack);
// While it is on, the pool keeps an event for each change. The first are for the live blocks.
int docc_memory_set_recording(docc_memory_pool* pool, int on);
// Takes out the oldest events. `count` has the room for them, and gets their number.
int docc_memory_take_events(docc_memory_pool* pool, docc_memory_event* events, size_t* count);

// Gives each buffer an offset, a multiple of `alignment`, so that those alive together lie apart.
// No plan needs less than `lower_bound`, the most bytes that are alive at once.
int docc_memory_plan(const docc_memory_buffer* buffers, size_t count, int64_t alignment,
                     int64_t* offsets, int64_t* peak, int64_t* lower_bound);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif  // DOCC_MEMORY_H_
