// One call of generated code, and the services that it uses.
#pragma once

#include <atomic>
#include <span>

#include "compiler/runtime/core/abi.h"
#include "compiler/runtime/core/heap.h"
#include "kernels/cpu/gemm.h"

namespace docc::runtime {

// A site is an entry in the frontend's table of checks and host calls. A failure that no Check
// causes has a negative code in `site` instead.
inline constexpr int kOutOfMemory = -1;  // The first detail is the size in bytes.
inline constexpr int kHostFailed =
    -2;  // The host knows why. For a HostCall, the detail is its site.
inline constexpr int kOutOfStack = -4;

// The program that makes the call. Its methods run on the calling thread only.
class Host {
 public:
  // The call is turning out to be long. Returns false to abandon it.
  virtual bool Poll() = 0;
  // Serves a HostCall. Each slot in the outputs holds one reference. Returns false on failure.
  virtual bool Serve(int site, const docc_word* inputs, docc_word* outputs, BlockList& blocks) = 0;
  // Gives the positions of some keys in the order that the host's own sort has for them. A key is
  // `key_words` integers and floats, and `floats` has a bit for each float. Returns false on
  // failure.
  virtual bool Order(const docc_word* /*keys*/, int /*key_words*/, uint64_t /*floats*/,
                     bool /*reverse*/, std::span<uint32_t> /*positions*/) {
    return false;
  }
  // Serves docc_remember.
  virtual bool Remember(int /*position*/, void* /*element*/, int /*bytes*/) { return false; }
  // Sees what a region starts or ends with. Returns false on failure.
  virtual bool Capture(int /*region*/, bool /*is_end*/, const docc_word*) { return true; }

 protected:
  ~Host() = default;
};

class Collector;
struct Region;
class Stopwatch;

// What one thread works with. The memory of the results lasts as long as the caller's context.
struct Context : docc_context {
  Context(Host* host, kernels::Isa isa);

  // Every context that generated code has is one of these.
  static Context& Of(docc_context* context) { return *static_cast<Context*>(context); }
  // Records a failure that no Check causes, and returns DOCC_FAILED.
  int Fail(int cause, long detail = 0);
  // Whether an earlier chunk of the thread's parallel loop has failed, so that it may stop.
  bool IsOvertaken() const;

  Host* host;  // Null on other threads than the caller's.
  kernels::Isa isa;
  BlockList blocks;
  Region* region = nullptr;  // The parallel loop that the thread is in,
  int chunk = 0;             // and its place there.
  Stopwatch* stopwatch = nullptr;
  Collector* collector = nullptr;  // It is made when it is first needed, and `blocks` owns it.
};

// The external behind a HostCall. Its first input is the site.
extern "C" docc_external docc_host;

}  // namespace docc::runtime
