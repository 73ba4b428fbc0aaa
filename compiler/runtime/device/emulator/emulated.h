// What CUDA and HIP give a kernel, for a host C compiler. It goes in front of the kernel source.
//
// A kernel reaches device and shared memory only through GET, PUT and FRESH, and names itself with
// EXPORT, or with EXPORT_STRUCT if its one argument is a struct. On a GPU those macros do nothing.
#ifndef DOCC_EMULATED
#define DOCC_EMULATED 1

enum { DOCC_GET, DOCC_PUT, DOCC_ATOMIC, DOCC_FRESH };
typedef struct {
  unsigned x, y, z;
} docc_dim3;

// The emulator changes this whenever it turns to another thread.
typedef struct {
  docc_dim3 thread, block, block_size, grid_size;
  int lane;
  unsigned char* shared;
  void* (*touch)(const volatile void* address, long bytes, int kind, int access_id);
  void (*barrier)(int whole_block, int line);
  unsigned long (*shuffle)(unsigned long value, int from_lane, int line);
} docc_emulation;

typedef struct {
  void (*run)(const unsigned long* arguments);
  int argument_count, argument_words, warp;
} docc_export;

#ifndef __cplusplus
docc_emulation* docc_now;

#define KERNEL(blocks) static void
#define __device__
#define __forceinline__ inline
#define threadIdx (docc_now->thread)
#define blockIdx (docc_now->block)
#define blockDim (docc_now->block_size)
#define gridDim (docc_now->grid_size)
#define SHARED_MEMORY(name) unsigned char* name = docc_now->shared

#define ARGUMENT(k, type) (*(type const*)&arguments[k])
#define EXPORT(name, count, ...)                                                \
  static void run_##name(const unsigned long* arguments) { name(__VA_ARGS__); } \
  const docc_export export_##name = {run_##name, count, 1, WARP};
#define EXPORT_STRUCT(name, type)                                                     \
  static void run_##name(const unsigned long* arguments) { name(ARGUMENT(0, type)); } \
  const docc_export export_##name = {run_##name, 1, sizeof(type) / 8, WARP};

#define DOCC_TOUCH(x, kind) (*(__typeof__(x)*)docc_now->touch(&(x), sizeof(x), kind, __COUNTER__))
#define GET(x) DOCC_TOUCH(x, DOCC_GET)
#define PUT(x) DOCC_TOUCH(x, DOCC_PUT)
#define FRESH(type, x) DOCC_TOUCH(x, DOCC_FRESH)

#define __syncthreads() docc_now->barrier(1, __LINE__)
#define __syncwarp() docc_now->barrier(0, __LINE__)
#define __builtin_amdgcn_wave_barrier() __syncwarp()
#define __builtin_amdgcn_fence(order, scope) (void)0
#define __threadfence() (void)0

#define __shfl(x, lane)                                       \
  ({                                                          \
    union {                                                   \
      unsigned long bits;                                     \
      __typeof__(+(x)) value;                                 \
    } word = {0};                                             \
    word.value = (x);                                         \
    word.bits = docc_now->shuffle(word.bits, lane, __LINE__); \
    word.value;                                               \
  })
#define __shfl_up(x, by) __shfl(x, docc_now->lane - (by))
#define __shfl_down(x, by) __shfl(x, docc_now->lane + (by))
#define __shfl_sync(mask, x, lane) __shfl(x, lane)
#define __shfl_up_sync(mask, x, by) __shfl_up(x, by)
#define __shfl_down_sync(mask, x, by) __shfl_down(x, by)

// Threads change only at barriers, so every statement is atomic.
#define DOCC_UPDATE(p, result)                                  \
  ({                                                            \
    __typeof__(*(p))* docc_at = &DOCC_TOUCH(*(p), DOCC_ATOMIC); \
    __typeof__(*(p)) docc_old = *docc_at;                       \
    *docc_at = result;                                          \
    docc_old;                                                   \
  })
// NVIDIA's atomic float32 addition takes subnormal operands and results for zero.
static inline float docc_flushed(float x) { return x > -0x1p-126f && x < 0x1p-126f ? x * 0 : x; }
#define DOCC_FLUSHED(x) _Generic(x, float: docc_flushed(x), default: x)
#define atomicAdd(p, x) DOCC_UPDATE(p, DOCC_FLUSHED(DOCC_FLUSHED(docc_old) + DOCC_FLUSHED(x)))
#define atomicMax(p, x) DOCC_UPDATE(p, docc_old < (x) ? (x) : docc_old)
#define atomicMin(p, x) DOCC_UPDATE(p, docc_old > (x) ? (x) : docc_old)
#define atomicExch(p, x) DOCC_UPDATE(p, x)
#define atomicCAS(p, expected, x) DOCC_UPDATE(p, docc_old == (expected) ? (x) : docc_old)

#define __mul64hi(a, b) ((long)((__int128)(a) * (b) >> 64))
#define __umul64hi(a, b) ((unsigned long)((unsigned __int128)(a) * (b) >> 64))
#define __expf(x) expf(x)
#define __logf(x) logf(x)

// clang-format off
#define DOCC_OF_ONE(name) double name(double); float name##f(float);
#define DOCC_OF_TWO(name) double name(double, double); float name##f(float, float);
DOCC_OF_ONE(fabs) DOCC_OF_ONE(sqrt) DOCC_OF_ONE(floor) DOCC_OF_ONE(ceil) DOCC_OF_ONE(trunc)
DOCC_OF_ONE(rint) DOCC_OF_ONE(exp) DOCC_OF_ONE(exp2) DOCC_OF_ONE(expm1) DOCC_OF_ONE(log)
DOCC_OF_ONE(log2) DOCC_OF_ONE(log10) DOCC_OF_ONE(log1p) DOCC_OF_ONE(cbrt) DOCC_OF_ONE(sin)
DOCC_OF_ONE(cos) DOCC_OF_ONE(tan) DOCC_OF_ONE(asin) DOCC_OF_ONE(acos) DOCC_OF_ONE(atan)
DOCC_OF_ONE(sinh) DOCC_OF_ONE(cosh) DOCC_OF_ONE(tanh) DOCC_OF_ONE(asinh) DOCC_OF_ONE(acosh)
DOCC_OF_ONE(atanh) DOCC_OF_ONE(erf) DOCC_OF_ONE(erfc) DOCC_OF_ONE(tgamma) DOCC_OF_ONE(lgamma)
DOCC_OF_TWO(pow) DOCC_OF_TWO(fmod) DOCC_OF_TWO(copysign) DOCC_OF_TWO(nextafter) DOCC_OF_TWO(atan2)
DOCC_OF_TWO(hypot)
double fma(double, double, double);
float fmaf(float, float, float);
// clang-format on
#endif

#endif
