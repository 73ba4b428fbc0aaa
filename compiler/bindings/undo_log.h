// What a call has overwritten in its caller's arrays, so that Python can start the call over.
#pragma once

#include <chrono>
#include <map>
#include <vector>

#include "compiler/bindings/numpy.h"

namespace docc::bindings {

// Single elements are noted until copying their whole array is cheaper.
class UndoLog {
 public:
  // False if the array must be saved instead. Needs no GIL.
  bool NoteElement(PyArrayObject* array, void* element, int bytes);
  void Save(PyArrayObject* array);

  // False if there was too much to save.
  bool is_complete() const { return is_complete_; }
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
  std::chrono::steady_clock::duration saving_time_{};
};

}  // namespace docc::bindings
