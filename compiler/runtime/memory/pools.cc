#include "compiler/runtime/memory/pools.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

#include "compiler/runtime/device/vendors/vendors.h"

namespace docc::memory {
namespace {

bool Equals(const char* variable, std::string_view expected) {
  const char* value = std::getenv(variable);
  return value && value == expected;
}

std::unique_ptr<Backend> OpenBackend(docc_memory_options options, Paging paging) {
  options.plain |= Equals("DOCC_MEMORY_PLAIN", "1");
  if (options.backend >= DOCC_MEMORY_MOCK) return OpenMock(options);
  return OpenDevice(options, Equals("DOCC_MEMORY_PLAIN", "0") ? Paging::kWhereverPossible : paging);
}

int Resolve(const docc_memory_options& options) {
  if (options.backend != DOCC_MEMORY_AUTO) return options.backend;
  if (Equals("OCL_FORCE_MOCK", "1")) return DOCC_MEMORY_MOCK;
  for (const runtime::gpu::Vendor* vendor : runtime::gpu::kVendors) {
    const int backend = vendor->memory_backend;
    try {
      OpenDevice({.backend = backend, .driver = options.driver, .plain = true},
                 Paging::kWhereReliable);
      return backend;
    } catch (const runtime::gpu::Error&) {
    }
  }
  return DOCC_MEMORY_MOCK;
}

struct Shared {
  std::mutex mutex;
  // A driver is known by its handle, whatever its path.
  std::map<std::tuple<int, int, const void*>, std::unique_ptr<Pool>> pools;

  static Shared& Get() {
    static Shared* const shared = new Shared;
    return *shared;
  }
};

}  // namespace

docc_memory_options ReadOptions(const docc_memory_options* given, size_t size) {
  docc_memory_options options = {};
  if (given) std::memcpy(&options, given, std::min(size, sizeof options));
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (given && size > sizeof options &&
      std::count(bytes + sizeof options, bytes + size, 0) != ptrdiff_t(size - sizeof options))
    throw Failure(DOCC_MEMORY_INVALID, "An option needs a later version of the library.");
  if (options.backend < 0 || options.backend > DOCC_MEMORY_ACCOUNTING)
    throw Failure(DOCC_MEMORY_INVALID, "The backend is unknown.");
  if (options.device < 0) throw Failure(DOCC_MEMORY_INVALID, "The device must be 0 or greater.");
  return options;
}

std::unique_ptr<Pool> OpenPool(docc_memory_options options) {
  options.backend = Resolve(options);
  return std::make_unique<Pool>(OpenBackend(options, Paging::kWhereReliable), options);
}

Pool& SharedPool(const docc_memory_options& given) {
  docc_memory_options options = given;
  options.backend = Resolve(options);
  const void* driver =
      options.backend < DOCC_MEMORY_MOCK ? runtime::gpu::OpenLibrary(DriverPath(options)) : nullptr;
  const std::lock_guard lock(Shared::Get().mutex);
  auto& pool = Shared::Get().pools[{options.backend, options.device, driver}];
  if (!pool) pool = std::make_unique<Pool>(OpenBackend(options, Paging::kOnSingleDevice), options);
  return *pool;
}

std::vector<Pool*> SharedPools() {
  const std::lock_guard lock(Shared::Get().mutex);
  std::vector<Pool*> pools;
  for (const auto& [key, pool] : Shared::Get().pools) {
    if (pool) pools.push_back(pool.get());
  }
  return pools;
}

}  // namespace docc::memory
