// Turns Python values into the words that generated code takes, and into a key that holds all that
// a variant may rely on without testing it.
#pragma once

#include <memory_resource>
#include <string>
#include <vector>

#include "compiler/bindings/numpy.h"
#include "compiler/runtime/core/abi.h"

namespace docc::bindings {

// A number takes one word, and a complex number two. An array takes its address, then the extent
// and stride of each of its `axes`. Any other value, and so a Python int past 64 bits, takes none,
// and adds its type to the key.
class Signature {
 public:
  enum Density : char { kDense, kUnitInnerStride, kStrided };

  struct Array {
    Array() {}  // Not the default, which would spend time on clearing `axes`.

    PyArrayObject* object;
    int position;  // Of its first word.
    // The axes whose extent is not 1, from the longest stride to the shortest.
    int rank = 0;
    char axes[NPY_MAXDIMS];
    Density density = kDense;
    bool overlaps_itself = false;
    const char* begin;
    const char* end;

    std::pair<intptr_t, intptr_t> Span() const {
      return {reinterpret_cast<intptr_t>(begin), reinterpret_cast<intptr_t>(end)};
    }
    bool Overlaps(const Array& other) const { return begin < other.end && other.begin < end; }
  };

  explicit Signature(std::pmr::memory_resource* memory = std::pmr::get_default_resource());

  // The value must outlive the signature.
  void Add(PyObject* value);

  struct Size {
    size_t key, words, arrays;
  };
  Size size() const { return {key.size(), words.size(), arrays.size()}; }
  void Truncate(const Size& size);

  std::pmr::string key;
  std::pmr::vector<docc_word> words;
  std::pmr::vector<Array> arrays;

 private:
  bool AddScalar(PyObject* value);
  bool AddArray(PyArrayObject* array);
};

}  // namespace docc::bindings
