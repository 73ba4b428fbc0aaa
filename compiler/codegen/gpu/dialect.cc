#include "compiler/codegen/gpu/dialect.h"

#include "compiler/codegen/c/scalar.h"
#include "compiler/codegen/gpu/vendors.h"
#include "compiler/runtime/device/abi.h"

namespace docc {
namespace {

using std::string;

constexpr std::string_view kMacros = R"(#ifndef DOCC_EMULATED
#define KERNEL(blocks) extern "C" __global__ void __launch_bounds__(DOCC_BLOCK, blocks)
#define EXPORT(...)
#define EXPORT_STRUCT(...)
#define SHARED_MEMORY(name) extern __shared__ __attribute__((aligned(16))) u8 name[]
#define GET(x) (x)
#define PUT(x) (x)
#define FRESH(type, x) (*(volatile type*)&(x))
#define _Bool bool
#endif
)";

constexpr std::string_view kAfterWarpMacros =
    R"(#define SYNC(lanes) if (lanes == DOCC_BLOCK) __syncthreads(); else if (lanes > 1) SYNC_WARP()
typedef unsigned long long atomic64;
)";

// In these $0 is the type, $1 the function that combines two values, and $2 its identity.
constexpr std::string_view kTotal = R"(if (lanes == 1) return x;
  for (int by = WARP / 2; by; by /= 2) x = $1(x, ($0)SHUFFLE_DOWN(x, by));
  if (lanes == WARP) return ($0)SHUFFLE(x, 0);
  $0* parts = ($0*)shared;
  __syncthreads();
  if (threadIdx.x % WARP == 0) PUT(parts[threadIdx.x / WARP]) = x;
  __syncthreads();
  x = GET(parts[0]);
  for (int warp = 1; warp < DOCC_BLOCK / WARP; ++warp) x = $1(x, GET(parts[warp]));
  return x;)";

constexpr std::string_view kPrefix = R"(*total = x;
  if (lanes == 1) return $2;
  const int lane = threadIdx.x % WARP;
  for (int by = 1; by < WARP; by *= 2) {
    const $0 earlier = ($0)SHUFFLE_UP(x, by);
    if (lane >= by) x = $1(earlier, x);
  }
  $0 before = ($0)SHUFFLE_UP(x, 1);
  if (lane == 0) before = $2;
  *total = ($0)SHUFFLE(x, WARP - 1);
  if (lanes == WARP) return before;
  $0* parts = ($0*)shared;
  __syncthreads();
  if (lane == 0) PUT(parts[threadIdx.x / WARP]) = *total;
  __syncthreads();
  *total = $2;
  for (unsigned warp = 0; warp < DOCC_BLOCK / WARP; ++warp) {
    if (warp == threadIdx.x / WARP) before = $1(*total, before);
    *total = $1(*total, GET(parts[warp]));
  }
  return before;)";

// $2 is an unsigned type as wide as $0.
constexpr std::string_view kCompareAndSwap = R"(union { $2 bits; $0 value; } old, next;
  $2 seen = FRESH($2, *($2*)element);
  do {
    old.bits = seen;
    next.value = $1(old.value, x);
    if (next.bits == seen) return;
    seen = atomicCAS(($2*)element, old.bits, next.bits);
  } while (seen != old.bits);)";

// NVIDIA's atomic float32 addition takes subnormal numbers for zero. With an addend of at least
// 2^-101 that changes nothing: a subnormal total would be rounded away, and no sum is subnormal.
constexpr std::string_view kAddUnlessTiny = R"(if (x >= 0x1p-101f || x <= -0x1p-101f) {
    atomicAdd(element, x);
    return;
  }
  )";

constexpr std::string_view kIsLast = R"(int* answer = (int*)(shared + DOCC_SCRATCH_BYTES) - 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    const int is_last = atomicAdd((atomic64*)&state[DOCC_TICKET], 1ULL) == gridDim.x - 1;
    if (is_last) atomicExch((atomic64*)&state[DOCC_TICKET], 0ULL);
    __threadfence();
    PUT(*answer) = is_last;
  }
  __syncthreads();
  return GET(*answer);)";

constexpr std::string_view kReport =
    R"(const u64 rank = ~(iteration / ((iterations >> 32) + 1)) << 32;
#pragma unroll
  for (int k = 0; k < DOCC_FAILURE_PIECES; ++k) {
    const u32 piece = k < 3 ? failure[k] : failure[(k + 3) / 2] >> (k % 2 ? 0 : 32);
    atomicMax((atomic64*)&state[k], (atomic64)(rank | piece));
  }
  atomicMax((atomic64*)&state[DOCC_FAILED_SERIAL], (atomic64)serial);)";

string Suffix(Op op, Type type) { return "_" + string(Info(op).name) + "_" + string(Name(type)); }

string Combiner(Op op, Type type, Unit& unit) {
  const Var a = MakeVar("a", type), b = MakeVar("b", type);
  const string t = ValueType(type);
  return unit.prelude.Function(
      t, "combine" + Suffix(op, type), Fill("$0 $1, $0 $2", {t, unit.names(a), unit.names(b)}),
      [&] { return "return " + ScalarText(unit)(Apply(op, {Ref(a), Ref(b)})) + ";"; });
}

string Collective(const string& name, const string& parameters, std::string_view body, Op op,
                  Type type, Unit& unit) {
  const string t = ValueType(type);
  return unit.prelude.Function(
      t, name + Suffix(op, type), Fill(parameters, {t}) + ", int lanes, u8* shared", [&] {
        return Fill(body, {t, Combiner(op, type, unit), ScalarText(unit)(Identity(op, type))});
      });
}

}  // namespace

string DeviceFile(const string& text) {
  return string(kBasicTypes) + AsLines(kDoccKernelAbiText) + string(kMacros) + WarpMacros() +
         string(kAfterWarpMacros) + "\n" + text;
}

string KernelDefinition(const string& name, const std::vector<KernelParameter>& parameters,
                        const string& body, int blocks) {
  const int count = std::ssize(parameters);
  return Fill(
      "KERNEL($5) $0($1) {\n$2}\nEXPORT($0, $3, $4)\n\n",
      {name, Join(count, [&](int k) { return parameters[k].type + " " + parameters[k].name; }),
       body, std::to_string(count),
       Join(count,
            [&](int k) {
              return Fill("ARGUMENT($0, $1)", {std::to_string(k), parameters[k].type});
            }),
       std::to_string(blocks)});
}

string GroupTotal(Op op, Type type, Unit& unit) {
  return Collective("total", "$0 x", kTotal, op == Op::kSum ? Op::kAdd : op, type, unit);
}

string GroupPrefix(Op op, Type type, Unit& unit) {
  return Collective("prefix", "$0 x, $0* total", kPrefix, op, type, unit);
}

string AtomicUpdate(Op op, Type type, Unit& unit) {
  const string t = ValueType(type), word = ByteSize(type) == 8 ? "atomic64" : "u32";
  return unit.prelude.Function(
      "void", "atomic" + Suffix(op, type), Fill("$0* element, $0 x", {t}), [&] {
        if (op == Op::kAdd && type == Type::kF32)
          return string(kAddUnlessTiny) +
                 Fill(kCompareAndSwap, {t, Combiner(op, type, unit), word});
        if (op == Op::kAdd)
          return Fill("atomicAdd(($0*)element, ($0)x);", {IsFloat(type) ? t : word});
        return Fill(kCompareAndSwap, {t, Combiner(op, type, unit), word});
      });
}

string IsLastBlock(Unit& unit) {
  return unit.prelude.Function("int", "is_last_block", "u64* state, u8* shared",
                               [] { return string(kIsLast); });
}

string ReportFailure(Unit& unit) {
  return unit.prelude.Function(
      "void", "report", "u64* state, i64 serial, u64 iteration, u64 iterations, const i64* failure",
      [] { return string(kReport); });
}

}  // namespace docc
