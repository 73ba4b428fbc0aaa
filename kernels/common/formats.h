// The narrow number formats, and their scales. Nothing branches on a value, so loops vectorize.
#pragma once

#include "kernels/common/docc_gemm.h"
#include "kernels/common/everywhere.h"

enum { DOCC_SCALE_ROWS = 128, DOCC_SCALE_COLUMNS = 4, DOCC_INFINITY_BITS = 0x7f800000 };

DOCC_FUNCTION float not_a_number(void) { return float_of(0x7fc00000); }
DOCC_FUNCTION unsigned magnitude_bits(float x) { return bits_of(x) & 0x7fffffff; }

DOCC_FUNCTION float from_bf16(unsigned code) { return float_of(code << 16); }

// Rounds the bits of a float to the nearest bf16, with ties to even. The code generator quotes
// these.
#define DOCC_BF16_OF(bits) ((bits + 0x7fff + (bits >> 16 & 1)) >> 16)
#define DOCC_BF16_NAN 0x7fc0

DOCC_FUNCTION unsigned to_bf16(float x) {
  const unsigned bits = bits_of(x);
  return x != x ? DOCC_BF16_NAN : DOCC_BF16_OF(bits);
}

DOCC_FUNCTION float from_f16(unsigned code) {
  const int rest = code & 0x7fff;
  const unsigned small = bits_of((float)rest * 0x1p-24f), normal = (rest << 13) + (112 << 23);
  const unsigned bits = rest < 0x400 ? small : rest < 0x7c00 ? normal : normal | DOCC_INFINITY_BITS;
  return float_of(bits | (code & 0x8000) << 16);
}

// The formats below have a sign in bit `sign`, `fraction` bits of fraction, and no infinity.
DOCC_FUNCTION float from_small(unsigned code, int sign, int fraction, int bias) {
  const int rest = code & ((1 << sign) - 1);
  const unsigned small = bits_of((float)rest * float_of((128 - bias - fraction) << 23));
  const unsigned normal = (rest << (23 - fraction)) + ((127 - bias) << 23);
  return float_of((rest < 1 << fraction ? small : normal) | (code >> sign) << 31);
}

// To the nearest, with ties to even. What is greater than `most` becomes that.
DOCC_FUNCTION unsigned to_small(float x, int sign, int fraction, int bias, float most) {
  const int dropped = 23 - fraction, given = magnitude_bits(x), limit = bits_of(most);
  const int bits = given < limit ? given : limit;
  // The last place of this number is that of a subnormal, so that adding it rounds.
  const float rounder = float_of((151 - bias - fraction) << 23);
  const int small = bits_of(float_of(bits) + rounder) - bits_of(rounder);
  const int rounded = (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
  const int normal = rounded - ((127 - bias) << fraction);
  return (bits < (128 - bias) << 23 ? small : normal) | bits_of(x) >> 31 << sign;
}

DOCC_FUNCTION float from_e4m3(unsigned code) {
  return (code & 0x7f) == 0x7f ? not_a_number() : from_small(code, 7, 3, 7);
}
DOCC_FUNCTION unsigned to_e4m3(float x) { return to_small(x, 7, 3, 7, 448); }
DOCC_FUNCTION float from_e2m1(unsigned code) { return from_small(code, 3, 1, 1); }
DOCC_FUNCTION unsigned to_e2m1(float x) { return to_small(x, 3, 1, 1, 6); }

DOCC_FUNCTION int value_bits(long mode) {
  return mode == DOCC_BF16 ? 16 : mode == DOCC_MXFP8 ? 8 : 4;
}

// How many values share a scale.
DOCC_FUNCTION int block_length(long mode) { return mode == DOCC_NVFP4 ? 16 : 32; }

DOCC_FUNCTION float from_scale(long mode, unsigned code) {
  if (mode == DOCC_NVFP4) return from_e4m3(code & 0x7f);
  return code == 0xff ? not_a_number() : float_of(code ? code << 23 : 1 << 22);
}

// For a block whose greatest magnitude has these bits. A power of two is the least with which no
// value saturates. NaN and infinity give a scale of NaN.
DOCC_FUNCTION unsigned to_scale(long mode, int greatest) {
  const int is_finite = greatest < DOCC_INFINITY_BITS;
  if (mode == DOCC_NVFP4) return is_finite ? to_e4m3(float_of(greatest) / 6) : 0x7f;
  const int most = bits_of(mode == DOCC_MXFP8 ? 448.f : 6.f);
  const int code = ((greatest - most - 1) >> 23) + 128;
  return !is_finite ? 0xff : code < 0 ? 0 : code;
}

DOCC_FUNCTION unsigned to_value(long mode, float x, float scale) {
  const float scaled = x / scale;
  return (mode == DOCC_MXFP8 ? to_e4m3(scaled) : to_e2m1(scaled)) & -(unsigned)(scale > 0);
}

// With those that pad the last tile.
DOCC_FUNCTION long scale_columns(long mode, long k) {
  return round_up(mode == DOCC_NVFP4 ? k / 16 : k / 32, DOCC_SCALE_COLUMNS);
}

// Tiles follow each other along k. In a tile, rows that are 32 apart are neighbours.
DOCC_FUNCTION long scale_offset(unsigned long row, unsigned long column, long columns) {
  return row / 128 * 128 * columns + column / 4 * 512 + row % 32 * 16 + row % 128 / 32 * 4 +
         column % 4;
}

// x * sigmoid(x), with an exponential of its own so that every path gives the same bits.
DOCC_FUNCTION float silu(float x) {
  const int given = magnitude_bits(x), limit = bits_of(104.f);
  const float t = -float_of(given < limit ? given : limit);
  const float n = (t * 1.44269504f + 0x1.8p23f) - 0x1.8p23f;
  const float r = (t - n * 0.693359375f) + n * 2.12194440e-4f;
  const float tail = 1.f / 24 + r * (1.f / 120 + r * (1.f / 720 + r * (1.f / 5040)));
  const float series = 1 + r * (1 + r * (0.5f + r * (1.f / 6 + r * tail)));
  const float e = series * float_of(((int)n + 127 + 64) << 23) * 0x1p-64f;
  const unsigned top = (int)bits_of(x) < 0 ? bits_of(e) : bits_of(1.f);
  return x * (float_of(top) / (1 + e));
}
