// Matrix products on the vendor's BLAS, which is loaded for the first one.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "compiler/runtime/device/abi.h"
#include "compiler/runtime/device/stream.h"

namespace docc::runtime::gpu {

class Blas {
 public:
  // Each device gets the first of the libraries that works on it.
  explicit Blas(std::vector<std::string> paths) : paths_(std::move(paths)) {}

  // The addresses are on the device. Returns false, having done nothing, if there is no library or
  // it cannot take these operands. An `element_bytes` of 1 stands for int8, with sums in int32.
  bool Multiply(const Stream& stream, docc_products products);

  // Why no library works on some device. Each reason is given once; otherwise it is empty.
  std::string TakeProblem();

 private:
  // A handle, with the entry points of its library.
  struct Session {
    void* handle;
    BlasApi api;
  };
  struct Attempt {
    std::optional<Session> session;
    long products_without = 0;
  };

  // Throws Error if that library is of no use on the device.
  Session Open(const std::string& path, const Device& device) const;
  // Null if no library works on the device.
  const Session* SessionOf(const Stream& stream);

  std::vector<std::string> paths_;
  std::mutex mutex_;
  std::map<std::pair<int, void*>, Attempt> attempts_;  // By device, and perhaps by stream.
  std::string problem_;
  std::atomic<bool> has_problem_ = false;
};

}  // namespace docc::runtime::gpu
