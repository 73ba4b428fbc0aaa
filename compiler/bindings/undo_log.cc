#include "compiler/bindings/undo_log.h"

#include <cstring>
#include <ranges>

namespace py = pybind11;

namespace docc::bindings {
namespace {

constexpr int64_t kMaxSavedBytes = int64_t{1} << 30;
// Noting an element takes about as long as copying this many bytes,
constexpr int64_t kBytesPerEntry = 512;
// and making an array as long as noting this many elements.
constexpr int64_t kEntriesPerArray = 16;
constexpr int64_t kLargeArrayBytes = 1 << 16;

}  // namespace

bool UndoLog::NoteElement(PyArrayObject* array, void* element, int bytes) {
  const int64_t size = std::min<int64_t>(PyArray_NBYTES(array), kMaxSavedBytes);
  if (std::ssize(entries_) >= kEntriesPerArray + size / kBytesPerEntry) return false;
  entries_.reserve(kEntriesPerArray);
  entries_.push_back({element, bytes, 0, {}});
  std::memcpy(&entries_.back().old, element, bytes);
  return true;
}

void UndoLog::Save(PyArrayObject* array) {
  using Clock = std::chrono::steady_clock;
  if (!PyArray_ISWRITEABLE(array)) return;
  const int64_t bytes = PyArray_NBYTES(array);
  is_complete_ &= (saved_bytes_ += bytes) <= kMaxSavedBytes && !MayBeShared(array);
  if (!is_complete_) return;
  if (!threads_) threads_ = OtherThreads();
  const auto start = bytes < kLargeArrayBytes ? Clock::time_point() : Clock::now();
  auto copy = py::reinterpret_steal<py::object>(PyArray_NewCopy(array, NPY_KEEPORDER));
  if (bytes >= kLargeArrayBytes) saving_time_ += Clock::now() - start;
  if (copy) return entries_.push_back({array, 0, 0, std::move(copy)});
  PyErr_Clear();  // The call can go on without that memory.
  is_complete_ = false;
}

bool UndoLog::CanUndo() const { return is_complete_ && (!threads_ || *threads_ == OtherThreads()); }

bool UndoLog::IsSureFor(PyArrayObject* array, size_t arrays) {
  return !PyArray_ISWRITEABLE(array) ||
         (!HasOtherWriters(array) &&
          PyArray_NBYTES(array) <= kMaxSavedBytes / static_cast<int64_t>(arrays));
}

void UndoLog::Undo() const {
  for (const Entry& entry : entries_ | std::views::reverse) {
    if (!entry.copy) {
      std::memcpy(entry.target, &entry.old, entry.bytes);
    } else if (PyArray_CopyInto(static_cast<PyArrayObject*>(entry.target),
                                reinterpret_cast<PyArrayObject*>(entry.copy.ptr())) < 0) {
      throw py::error_already_set();
    }
  }
}

}  // namespace docc::bindings
