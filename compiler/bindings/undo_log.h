// What a call has overwritten in its caller's arrays, so that Python can start the call over.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "compiler/bindings/other_writers.h"

namespace docc::bindings {

// Single elements are noted until copying their whole array is cheaper.
class UndoLog {
 public:
  // False if the array must be saved instead. Needs no GIL.
  bool NoteElement(PyArrayObject* array, void* element, int bytes);
  void Save(PyArrayObject* array);

  // False if there was too much to save. Also if others may have written to a saved array since,
  // as putting it back would erase their work.
  bool CanUndo() const;
  // Whether CanUndo is sure to hold as far as this array goes, which is one of so many.
  static bool IsSureFor(PyArrayObject* array, size_t arrays);
  // The time that saving large arrays has taken.
  std::chrono::steady_clock::duration saving_time() const { return saving_time_; }

  void Undo() const;

 private:
  struct Entry {
    void* target;  // An element, or with a `copy`, the array.
    int bytes;
    int64_t old;
    pybind11::object copy;
  };

  std::vector<Entry> entries_;
  int64_t saved_bytes_ = 0;
  bool is_complete_ = true;
  std::optional<ThreadTimes> threads_;  // When the first array was saved.
  std::chrono::steady_clock::duration saving_time_{};
};

}  // namespace docc::bindings
