#include "compiler/runtime/memory/lock.h"

#include <mutex>
#include <set>

#include "compiler/runtime/os/os.h"

namespace docc::memory {
namespace {

std::mutex mutex;

std::set<Lock*>& All() {
  static auto* const all = new std::set<Lock*>;
  return *all;
}

void LockAll() {
  mutex.lock();
  for (Lock* each : All()) each->lock();
}

void UnlockAll() {
  for (Lock* each : All()) each->unlock();
  mutex.unlock();
}

[[maybe_unused]] const bool kForkHandler = os::AtFork(LockAll, UnlockAll, UnlockAll);

}  // namespace

Lock::Lock() {
  const std::lock_guard lock(mutex);
  All().insert(this);
}

Lock::~Lock() {
  const std::lock_guard lock(mutex);
  All().erase(this);
}

}  // namespace docc::memory
