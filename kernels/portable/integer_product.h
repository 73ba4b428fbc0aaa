// The kernels that multiply floats on int8. Each block has DOCC_BLOCK threads, and any grid will
// do.
#pragma once

#include "kernels/portable/integer_arguments.h"
#include "kernels/portable/vendors.h"

#ifndef DOCC_ONLY_TEXT

static __device__ __forceinline__ double float_at(const docc_integer_product* p, docc_floats x,
                                                  long batch, long row, long column) {
  const long at = batch * x.batch_stride + row * x.row_stride + column * x.column_stride;
  return p->element_bytes == 4 ? GET(((float*)x.data)[at]) : GET(((double*)x.data)[at]);
}

// Writes a word of each plane, for four neighbours along k.
static __device__ __forceinline__ void encode_word(const docc_integer_product* p, double* x,
                                                   double multiplier, signed char* first) {
  const docc_scheme* s = &p->scheme;
  const int in_float = s->method == DOCC_QUANTIZED && p->element_bytes == 4;
#pragma unroll
  for (int i = 0; i < 4; ++i)
    x[i] = in_float ? rintf((float)x[i] * (float)multiplier) : rint(x[i] * multiplier);
  for (long plane = s->planes - 1; plane >= 0; --plane) {
    unsigned word = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      double digit = x[i];
      if (plane == s->count) {
        digit = magnitude_of(s, x[i]);
      } else if (s->method == DOCC_MODULAR) {
        digit = residue(s, plane, x[i]);
      } else if (s->method == DOCC_SLICED) {
        digit = last_digit(x[i]);
        x[i] = without_digit(x[i], digit);
      }
      word |= ((int)digit & 0xffu) << 8 * i;
    }
    PUT(*(unsigned*)(first + slot_of(s, plane, p->encodes_b) * p->plane_bytes)) = word;
  }
}

// 16 threads share a line, and neighbours read along memory. It needs DOCC_BLOCK longs of shared
// memory.
KERNEL(2) integer_encode(const docc_integer_product given) {
  SHARED_MEMORY(shared);
  long* ranks = (long*)shared;
  const docc_integer_product* p = &given;
  const docc_lines x = p->encodes_b ? p->b : p->a;
  const int along = x.source.column_stride == 1;
  const int own = along ? threadIdx.x / 16 : threadIdx.x % 16;
  const int part = along ? threadIdx.x % 16 : threadIdx.x / 16;
  for (long top = blockIdx.x * (long)DOCC_ENCODED_LINES; top < p->count * x.lines;
       top += gridDim.x * (long)DOCC_ENCODED_LINES) {
    const long number = top + own, batch = number / x.lines, line = number % x.lines;
    long greatest = 0;
    for (long l = part; batch < p->count && l < p->k; l += 16) {
      const long rank = rank_of(float_at(p, x.source, batch, line, l));
      greatest = rank > greatest ? rank : greatest;
    }
    __syncthreads();
    PUT(ranks[part * 16 + own]) = greatest;
    __syncthreads();
    if (batch >= p->count) continue;
    for (int other = 0; other < 16; ++other) {
      const long rank = GET(ranks[other * 16 + own]);
      greatest = rank > greatest ? rank : greatest;
    }
    const double unit = unit_of(&p->scheme, double_of(greatest)), multiplier = multiplier_of(unit);
    if (part == 0) PUT(x.units[number]) = unit;
    for (long l = 4 * part; l < p->plane_bytes; l += 4 * 16) {
      double values[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        values[i] = l + i < p->k && unit > 0 ? float_at(p, x.source, batch, line, l + i) : 0;
      encode_word(p, values, multiplier, x.digits + number * p->scheme.planes * p->plane_bytes + l);
    }
  }
}
EXPORT_STRUCT(integer_encode, docc_integer_product)

static __device__ __forceinline__ void stage_words(const signed char* from, long stride, long lines,
                                                   long words, int* tile) {
  for (int at = threadIdx.x; at < DOCC_INTEGER_TILE * DOCC_INTEGER_WORDS; at += DOCC_BLOCK) {
    const int line = at / DOCC_INTEGER_WORDS, k = at % DOCC_INTEGER_WORDS;
    const int word = line < lines && k < words ? GET(((const int*)(from + line * stride))[k]) : 0;
    PUT(tile[k * (DOCC_INTEGER_TILE + 1) + line]) = word;
  }
}

// One term, for when there is no library. It needs two tiles of shared memory, with a spare column.
KERNEL(2) integer_multiply(const docc_integer_product given) {
  SHARED_MEMORY(shared);
  int *left = (int*)shared, *right = left + DOCC_INTEGER_WORDS * (DOCC_INTEGER_TILE + 1);
  const docc_integer_product* p = &given;
  const docc_span span = span_of(&p->scheme, p->term);
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const long stride = p->scheme.planes * p->plane_bytes, words = span.planes * p->plane_bytes / 4;
  const long across = (p->b.lines - 1) / DOCC_INTEGER_TILE + 1;
  const long down = (p->rows - 1) / DOCC_INTEGER_TILE + 1;
  for (long tile = blockIdx.x; tile < p->count * down * across; tile += gridDim.x) {
    const long batch = tile / across / down, top = tile / across % down * DOCC_INTEGER_TILE;
    const long side = tile % across * DOCC_INTEGER_TILE;
    const signed char* a =
        p->a.digits + (batch * p->a.lines + p->first_row + top) * stride + span.a * p->plane_bytes;
    const signed char* b =
        p->b.digits + (batch * p->b.lines + side) * stride + span.b * p->plane_bytes;
    int sums[4][4] = {{0}};
    for (long first = 0; first < words; first += DOCC_INTEGER_WORDS) {
      __syncthreads();
      stage_words(a + 4 * first, stride, p->rows - top, words - first, left);
      stage_words(b + 4 * first, stride, p->b.lines - side, words - first, right);
      __syncthreads();
#pragma unroll 4
      for (int k = 0; k < DOCC_INTEGER_WORDS; ++k) {
        int u[4], v[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          u[i] = GET(left[k * (DOCC_INTEGER_TILE + 1) + y + 16 * i]);
          v[i] = GET(right[k * (DOCC_INTEGER_TILE + 1) + x + 16 * i]);
        }
#pragma unroll
        for (int i = 0; i < 16; ++i)
          sums[i / 4][i % 4] = DOT_OF_BYTES(u[i / 4], v[i % 4], sums[i / 4][i % 4]);
      }
    }
    int* term = p->terms + (p->term * p->count + batch) * p->rows * p->term_stride;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const long row = top + y + i / 4 * 16, column = side + x + i % 4 * 16;
      if (row < p->rows && column < p->b.lines)
        PUT(term[row * p->term_stride + column]) = sums[i / 4][i % 4];
    }
  }
}
EXPORT_STRUCT(integer_multiply, docc_integer_product)

static __device__ __forceinline__ double decode_terms(const docc_integer_product* p,
                                                      const int* first, double unit_a,
                                                      double unit_b) {
  const docc_scheme* s = &p->scheme;
  if (s->method == DOCC_QUANTIZED) {
    const int sum = GET(*first);
    return p->element_bytes == 4 ? (float)sum * (float)unit_a * (float)unit_b
                                 : sum * unit_a * unit_b;
  }
  const long step = p->count * p->rows * p->term_stride;
  double sums[DOCC_LIMBS] = {0};
  for (long t = 0; t < s->count; ++t) {
    const double x = reduced(s, t, GET(first[t * step]));
#pragma unroll
    for (int l = 0; l < DOCC_LIMBS; ++l) sums[l] += x * s->terms[t].weight[l];
  }
  const double magnitudes = s->planes > s->count ? GET(first[s->count * step]) : 0;
  return result_of(s, total_of(s, sums[0], sums[1], sums[2], sums[3]), magnitudes, unit_a, unit_b);
}

KERNEL(2) integer_decode(const docc_integer_product given) {
  const docc_integer_product* p = &given;
  const long columns = p->b.lines;
  for (long at = blockIdx.x * (long)DOCC_BLOCK + threadIdx.x; at < p->count * p->rows * columns;
       at += gridDim.x * (long)DOCC_BLOCK) {
    const long line = at / columns, column = at - line * columns;
    const long batch = line / p->rows, row = p->first_row + line - batch * p->rows;
    double result = decode_terms(p, p->terms + line * p->term_stride + column,
                                 GET(p->a.units[batch * p->a.lines + row]),
                                 GET(p->b.units[batch * columns + column]));
    if (result != result) {
      result = 0;
      for (long l = 0; l < p->k; ++l) {
        result = fma(float_at(p, p->a.source, batch, row, l),
                     float_at(p, p->b.source, batch, column, l), result);
      }
    }
    const long to = batch * p->c.batch_stride + row * p->c.row_stride + column * p->c.column_stride;
    if (p->element_bytes == 4) {
      float* c = (float*)p->c.data + to;
      PUT(*c) = (float)p->alpha * (float)result + (p->clears ? 0 : GET(*c));
    } else {
      double* c = (double*)p->c.data + to;
      PUT(*c) = p->alpha * result + (p->clears ? 0 : GET(*c));
    }
  }
}
EXPORT_STRUCT(integer_decode, docc_integer_product)

#endif
