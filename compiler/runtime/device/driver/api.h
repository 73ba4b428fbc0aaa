// The entry points that all vendors' libraries have, with the same parameters and under other
// names. Each vendor's table gives the names. `Load` then finds the addresses, or throws Error.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace docc::runtime::gpu {

struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

// Both throw Error if there is none.
void* OpenLibrary(const std::string& path);
void* FindSymbol(void* library, const char* name);

template <typename Function>
void Bind(Function*& function, void* library, const char* name) {
  function = reinterpret_cast<Function*>(FindSymbol(library, name));
}

// A function that returns a status, which is 0 for success.
template <typename... Parameters>
struct EntryPoint {
  const char* name = nullptr;
  int (*address)(Parameters...) = nullptr;
};

void LoadAll(void* library, auto&... entries) {
  (Bind(entries.address, library, entries.name), ...);
}

// What compiled code needs of a driver.
struct Api {
  EntryPoint<unsigned> init;
  EntryPoint<int*> device_count, current_device;
  EntryPoint<int*, int, int> attribute;
  EntryPoint<void*, int, void*> pointer_attribute;
  EntryPoint<void**, const char*> load_module;
  EntryPoint<void**, void*, const char*> find_kernel;
  EntryPoint<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
             void**, void**>
      launch;
  EntryPoint<void**, size_t, void*> allocate;
  EntryPoint<void*, void*> free;
  EntryPoint<void*, const void*, size_t, void*> upload, download;
  EntryPoint<void*, unsigned char, size_t, void*> fill;
  EntryPoint<void*> synchronize;
  EntryPoint<void*, int*> is_capturing;

  static constexpr int kOutOfMemory = 2, kNotReady = 600, kPointerDevice = 9, kWithoutTiming = 2;

  void Load(void* library) {
    LoadAll(library, init, device_count, current_device, attribute, pointer_attribute, load_module,
            find_kernel, launch, allocate, free, upload, download, fill, synchronize, is_capturing);
  }
};

// What a memory pool needs as well. Addresses are numbers here; streams and events are pointers.
struct PoolApi {
  EntryPoint<size_t*, size_t*> memory_info;
  EntryPoint<uint64_t*, size_t> allocate;
  EntryPoint<uint64_t> free;
  EntryPoint<uint64_t, uint64_t, size_t, void*> copy;
  EntryPoint<> wait_for_all;
  EntryPoint<void**, unsigned> create_event;
  EntryPoint<void*, void*> record_event;
  EntryPoint<void*> query_event, await_event, destroy_event;

  void Load(void* library) {
    LoadAll(library, memory_info, allocate, free, copy, wait_for_all, create_event, record_event,
            query_event, await_event, destroy_event);
  }
};

// Virtual memory, which a driver may lack. Addresses and the handles of pages are numbers.
struct PagingApi {
  struct Location {
    int type = 1;  // A device.
    int id;
  };
  struct Properties {
    int type = 1;  // Pinned.
    int handle_types = 0;
    Location location;
    uint64_t unused[2] = {};
  };
  struct Access {
    Location location;
    int flags = 3;  // Reads and writes.
  };

  EntryPoint<size_t*, const Properties*, int> granularity;
  EntryPoint<uint64_t*, size_t, size_t, uint64_t, uint64_t> reserve;
  EntryPoint<uint64_t, size_t> unreserve;
  EntryPoint<uint64_t*, size_t, const Properties*, uint64_t> create_page;
  EntryPoint<uint64_t> destroy_page;
  EntryPoint<uint64_t, size_t, size_t, uint64_t, uint64_t> map;
  EntryPoint<uint64_t, size_t> unmap;
  EntryPoint<uint64_t, size_t, const Access*, size_t> set_access;

  void Load(void* library) {
    LoadAll(library, granularity, reserve, unreserve, create_page, destroy_page, map, unmap,
            set_access);
  }
};

// Batches of column-major matrix products, in the vendor's BLAS.
struct BlasApi {
  template <typename T>
  using Gemm = EntryPoint<void*, int, int, int, int, int, const T*, const void*, int, long long,
                          const void*, int, long long, const T*, void*, int, long long, int>;

  EntryPoint<void**> create;
  EntryPoint<void*, void*> set_stream;
  Gemm<float> f32;
  Gemm<double> f64;
  // Each matrix is followed by its type. The last two are the type of the sums and the algorithm.
  EntryPoint<void*, int, int, int, int, int, const void*, const void*, int, int, long long,
             const void*, int, int, long long, const void*, void*, int, int, long long, int, int,
             int>
      mixed;

  // The library's numbers for the values of its enums.
  int plain, transposed, sums_f32, sums_i32, any_algorithm, not_supported, wrong_architecture;
  static constexpr int kF32 = 0, kI8 = 3, kI32 = 10, kBF16 = 14;

  void Load(void* library) { LoadAll(library, create, set_stream, f32, f64, mixed); }
};

}  // namespace docc::runtime::gpu
