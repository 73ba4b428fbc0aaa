// The instructions that each GPU vendor spells in its own way.
#pragma once

// Adds the dot product of two words of four signed bytes to `sum`.
#if defined(__CUDA_ARCH__)
#define DOT_OF_BYTES(a, b, sum) __dp4a(a, b, sum)
#elif defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#define DOT_OF_BYTES(a, b, sum) __builtin_amdgcn_sdot4(a, b, sum, false)
#else
#define BYTE_OF(x, i) (int)(signed char)((x) >> 8 * (i))
#define DOT_OF_BYTES(a, b, sum)                                          \
  (sum + BYTE_OF(a, 0) * BYTE_OF(b, 0) + BYTE_OF(a, 1) * BYTE_OF(b, 1) + \
   BYTE_OF(a, 2) * BYTE_OF(b, 2) + BYTE_OF(a, 3) * BYTE_OF(b, 3))
#endif
