#include "compiler/runtime/device/residence.h"

#include <algorithm>
#include <cstring>

namespace docc::runtime::gpu {
namespace {

// After so many single elements, or if it is this small, the host gets the whole array.
constexpr int kMaxSingleReads = 16;
constexpr size_t kSmallBytes = 1024;
constexpr uintptr_t kAlignment = 16;

uintptr_t Number(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename T>
void* Hold(BlockList& blocks, T value) {
  auto held = std::make_unique<T>(std::move(value));
  void* owner = blocks.Adopt(held.get(), [](void* object) { delete static_cast<T*>(object); });
  if (!owner) throw std::bad_alloc();
  held.release();
  return owner;
}

}  // namespace

void Residence::Declare(std::vector<Argument> arguments) {
  std::ranges::sort(arguments, {}, [](auto& a) { return Number(a.elements.Bounds().first); });
  Shared last;
  for (const Argument& argument : arguments) {
    const auto [begin, end] = argument.elements.Bounds();
    Shared array = last;
    if (begin != end && last && begin < last->nominal + last->bytes) {
      array->bytes = std::max<size_t>(array->bytes, end - array->nominal);
    } else {
      array = visible_.emplace_back(std::make_shared<Array>(begin, end - begin));
      array->is_argument = true;
      array->lives_on_device = argument.on_device;
      array->is_exposed = !argument.on_device;
      (argument.on_device ? array->device : array->host) = begin;
      if (!argument.on_device)
        array->host_owner = reinterpret_cast<void*>(2 * argument.position + 1);
      if (begin != end) last = array;
    }
    (argument.on_device ? array->on_device : array->on_host) |= !argument.is_blank;
    array->parts.push_back(argument.elements);
    arguments_[argument.position] = array;
  }
}

const Residence::Shared* Residence::Find(void* owner) const {
  if (Number(owner) % 2 == 0) return owner ? static_cast<Shared*>(AdoptedObject(owner)) : nullptr;
  return &arguments_.at(Number(owner) / 2);
}

bool Residence::IsVisible(void* owner) const {
  const Shared* found = Find(owner);
  return found && ((*found)->is_argument || (*found)->is_exposed);
}

void* Residence::Own(Shared array) { return Hold(blocks_, std::move(array)); }

void* Residence::Allocate(size_t bytes) {
  // No machine has such memory, and sizes derived from it could overflow.
  if (bytes >> 48) throw OutOfMemory(bytes, "no GPU has so much memory");
  const Shared array = std::make_shared<Array>(nullptr, bytes);
  return array->nominal = static_cast<char*>(Own(array));
}

void Residence::ToDevice(Array& array, int access, size_t filled_bytes) {
  if (!array.device) {
    // A copy of the caller's memory is aligned as that is.
    const size_t skew = Number(array.nominal) % kAlignment;
    array.memory = std::make_shared<DeviceMemory>(queue_.stream(), array.bytes + skew);
    array.device = array.memory->data() + skew;
  }
  if (clears_new_memory_ && !array.on_host && !array.on_device && array.bytes)
    queue_.stream().Clear(array.device, array.bytes);
  // An array that the kernel overwrites entirely needs no upload, unless an earlier check may have
  // failed: the kernel would then not run.
  const bool is_replaced = filled_bytes >= array.bytes && !queue_.MayHaveFailed();
  if (array.on_host && !array.on_device && !is_replaced) {
    queue_.Upload(array.device, array.host, array.bytes);
    copied_arguments_ |= array.is_argument && !array.lives_on_device;
    // The host's copy must outlast the upload.
    if (!array.is_exposed && !array.lives_on_device) queue_.AwaitUploads();
  }
  array.on_device = true;
  // Copying the whole array back would undo what others have written to the rest of it.
  if (access & DOCC_WRITES && array.on_host && !is_replaced && array.HasOtherWriters()) {
    auto before = std::make_unique_for_overwrite<char[]>(array.bytes);
    queue_.Download(before.get(), array.device, array.bytes);
    array.before_writes = std::move(before);
  }
  if (access & DOCC_WRITES) array.on_host = false, array.single_reads = 0;
}

void Residence::ToHost(Array& array, int access) {
  if (!array.host) {
    const size_t skew = Number(array.nominal) % kAlignment;
    array.host_owner = blocks_.Allocate(array.bytes + skew);
    if (!array.host_owner) throw std::bad_alloc();
    Share(array.host_owner);
    Release(array.host_owner);
    array.host = static_cast<char*>(array.host_owner) + skew;
  }
  if (clears_new_memory_ && !array.on_host && !array.on_device)
    std::memset(array.host, 0, array.bytes);
  const bool comes_whole = !array.before_writes && (array.lives_on_device || !array.HasGaps());
  if (array.on_device && !array.on_host && comes_whole) {
    queue_.Download(array.host, array.device, array.bytes);
  } else if (array.on_device && !array.on_host) {
    const auto staged = std::make_unique_for_overwrite<char[]>(array.bytes);
    queue_.Download(staged.get(), array.device, array.bytes);
    if (array.before_writes) {
      array.MergeChanges(staged.get());
    } else {
      for (const Elements& part : array.parts) {
        if (part.writable) part.CopyFrom(staged.get() - array.host);
      }
    }
  }
  copied_arguments_ |=
      array.on_device && !array.on_host && array.is_argument && !array.lives_on_device;
  array.on_host = true;
  if (!(access & DOCC_WRITES) || !array.IsWritable()) return;
  queue_.AwaitUploads();
  array.on_device = false;
}

// Operands that are overwritten entirely go last. They skip the upload, which another operand in
// the same memory may need.
void Residence::Place(std::span<docc_operand> operands, bool on_device) {
  if (!on_device) queue_.AwaitChecks();
  for (const bool fills : {false, true}) {
    for (docc_operand& operand : operands) {
      const Shared* found = Find(operand.owner);
      if (!found || (operand.filled_bytes > 0) != fills) continue;
      Array& array = **found;
      on_device ? ToDevice(array, operand.access, operand.filled_bytes)
                : ToHost(array, operand.access);
      operand.address = array.In(on_device ? array.device : array.host, operand.address);
    }
  }
}

// Ignores an address outside the array, as the host also reads for a select's untaken arm.
void Residence::Read(void* owner, const void* address, void* value, size_t bytes) {
  const Shared* found = Find(owner);
  if (!found) return;
  Array& array = **found;
  if (array.bytes < bytes || Number(address) - Number(array.nominal) > array.bytes - bytes) return;
  if (!array.on_host && array.on_device && array.bytes > kSmallBytes &&
      ++array.single_reads <= kMaxSingleReads) {
    return queue_.Download(value, array.In(array.device, address), bytes);
  }
  ToHost(array, DOCC_READS);
  std::memcpy(value, array.In(array.host, address), bytes);
}

void Residence::Give(docc_word* slot, bool on_device, bool is_result) {
  const Shared* found = Find(slot[0].p);
  if (!found) return;
  Array& array = **found;
  const bool is_argument = Number(slot[0].p) % 2;
  if (is_argument && (is_result || !array.lives_on_device)) return;
  if (on_device && array.lives_on_device) {
    const auto same = std::ranges::find(arguments_, *found, [](auto& each) { return each.second; });
    slot[0].i = 2 * same->first + 1;
  } else if (on_device && !array.is_argument && !array.is_box) {
    ToDevice(array, DOCC_READS);
    slot[0].p = Hold(blocks_, array.memory);
    slot[1].p = array.In(array.device, slot[1].p);
  } else {
    ToHost(array, DOCC_READS);
    if (!array.is_exposed && !array.lives_on_device) visible_.push_back(*found);
    array.is_exposed = true;
    slot[0].p = array.host_owner;
    slot[1].p = array.In(array.host, slot[1].p);
  }
}

void Residence::Take(docc_word* slot, const Elements& elements, bool is_box) {
  const auto [begin, end] = elements.Bounds();
  const auto overlapping = std::ranges::find_if(visible_, [&](const Shared& each) {
    return each->is_exposed && begin != end && begin < each->host + each->bytes && each->host < end;
  });
  void* const object = slot[0].p;
  if (overlapping == visible_.end()) {
    const Shared& array = visible_.emplace_back(std::make_shared<Array>(begin, end - begin));
    Share(array->host_owner = object);
    array->host = begin;
    array->on_host = array->is_exposed = true;
    array->parts = {elements};
    array->is_box = is_box;
    slot[0].p = Own(array);
  } else {
    Array& array = **overlapping;
    if (begin < array.host || end > array.host + array.bytes)
      throw Error("a call of Python returned an array that overlaps another only in part");
    if (array.HasGaps() && !array.lives_on_device) array.parts.push_back(elements);
    slot[0].p = Own(*overlapping);
    slot[1].p = array.nominal + (elements.first - array.host);
  }
  Release(object);
}

void Residence::Publish() {
  queue_.AwaitChecks();
  for (const Shared& array : visible_) {
    array->is_exposed ? ToHost(*array, DOCC_WRITES) : ToDevice(*array, DOCC_WRITES);
  }
  queue_.AwaitUploads();
  std::erase_if(visible_, [](const Shared& array) { return array.use_count() == 1; });
}

void Residence::WriteBack() {
  for (const Shared& array : visible_) {
    if (array->lives_on_device) ToDevice(*array, DOCC_READS);
    if (array->is_exposed) ToHost(*array, DOCC_READS);
  }
}

}  // namespace docc::runtime::gpu
