// Matrix products on cuBLAS or hipBLAS, which is loaded for the first one.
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
  Blas(Vendor vendor, std::vector<std::string> paths) : vendor_(vendor), paths_(std::move(paths)) {}

  // The addresses are on the device. Returns false, having done nothing, if there is no library or
  // it cannot take these operands. An `element_bytes` of 1 stands for int8, with sums in int32.
  bool Multiply(const Stream& stream, docc_products products);

  // Why a device has no library, once for each time that this is found. Else empty.
  std::string TakeProblem();

 private:
  template <typename T>
  using Gemm = EntryPoint<void*, int, int, int, int, int, const T*, const void*, int, long long,
                          const void*, int, long long, const T*, void*, int, long long, int>;

  // A handle, with the entry points of its library.
  struct Session {
    void* handle;
    EntryPoint<void*, void*> set_stream;
    Gemm<float> f32;
    Gemm<double> f64;
    // Each matrix is followed by its type. The last two are the type of the sums and the algorithm.
    EntryPoint<void*, int, int, int, int, int, const void*, const void*, int, int, long long,
               const void*, int, int, long long, const void*, void*, int, int, long long, int, int,
               int>
        mixed;
  };
  struct Attempt {
    std::optional<Session> session;
    long products_without = 0;
  };

  // Throws Error if that library is of no use on the device.
  Session Open(const std::string& path, const Device& device) const;
  // Null if none is.
  const Session* SessionOf(const Stream& stream);

  Vendor vendor_;
  std::vector<std::string> paths_;
  std::mutex mutex_;
  std::map<std::pair<int, void*>, Attempt> attempts_;  // By device, and for hipBLAS by stream too.
  std::string problem_;
  std::atomic<bool> has_problem_ = false;
};

}  // namespace docc::runtime::gpu
