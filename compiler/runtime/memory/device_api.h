// The entry points of CUDA and HIP that a pool uses. The two differ only in their names.
#pragma once

#include "compiler/runtime/device/driver/driver.h"
#include "compiler/runtime/memory/backend.h"

namespace docc::memory {

using runtime::gpu::EntryPoint;

struct Location {
  int type = 1;  // A device.
  int id;
};
struct PageProperties {
  int type = 1;  // Pinned.
  int handle_types = 0;
  Location location;
  uint64_t unused[2] = {};
};
struct Access {
  Location location;
  int flags = 3;  // Reads and writes.
};

struct DeviceApi {
  EntryPoint<size_t*, size_t*> memory_info;
  EntryPoint<Address*, size_t> allocate;
  EntryPoint<Address> free;
  EntryPoint<Address, Address, size_t, Stream> copy;
  EntryPoint<> wait_for_all;
  EntryPoint<Event*, unsigned> create_event;
  EntryPoint<Event, Stream> record_event;
  EntryPoint<Event> query_event, await_event, destroy_event;

  // A driver may lack these.
  EntryPoint<size_t*, const PageProperties*, int> granularity;
  EntryPoint<Address*, size_t, size_t, Address, uint64_t> reserve;
  EntryPoint<Address, size_t> unreserve, unmap;
  EntryPoint<Page*, size_t, const PageProperties*, uint64_t> create_page;
  EntryPoint<Page> destroy_page;
  EntryPoint<Address, size_t, size_t, Page, uint64_t> map;
  EntryPoint<Address, size_t, const Access*, size_t> set_access;

  static constexpr int kNotReady = 600, kWithoutTiming = 2;
};

}  // namespace docc::memory
