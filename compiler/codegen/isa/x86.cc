// The instructions of x86-64. Most rows are assembly, because the builtins for them differ between
// compilers and their versions. In assembly, the result comes last.

#include "compiler/codegen/isa/x86.h"

namespace docc::isa {
namespace {

using enum Type;

// AVX2 has 16 vector registers. AVX-512 has 32, but the rows marked kFirst16 keep to the first 16,
// as `vround` cannot name the others.
constexpr std::string_view kFirst16 = "x", kAll32 = "v";

// clang-format off

// The rows for 64 bytes in these two lists serve AVX-512, where the instruction has the same name.
constexpr Instruction kAvx2Instructions[] = {
    {kMin, kI8,  16 | 32 | 64, "vpminsb %2, %1, %0"},
    {kMin, kI16, 16 | 32 | 64, "vpminsw %2, %1, %0"},
    {kMin, kI32, 16 | 32 | 64, "vpminsd %2, %1, %0"},
    {kMin, kU8,  16 | 32 | 64, "vpminub %2, %1, %0"},
    {kMin, kU16, 16 | 32 | 64, "vpminuw %2, %1, %0"},
    {kMin, kU32, 16 | 32 | 64, "vpminud %2, %1, %0"},
    {kMax, kI8,  16 | 32 | 64, "vpmaxsb %2, %1, %0"},
    {kMax, kI16, 16 | 32 | 64, "vpmaxsw %2, %1, %0"},
    {kMax, kI32, 16 | 32 | 64, "vpmaxsd %2, %1, %0"},
    {kMax, kU8,  16 | 32 | 64, "vpmaxub %2, %1, %0"},
    {kMax, kU16, 16 | 32 | 64, "vpmaxuw %2, %1, %0"},
    {kMax, kU32, 16 | 32 | 64, "vpmaxud %2, %1, %0"},

    {kMulHigh,      kU16, 16 | 32 | 64, "vpmulhuw %2, %1, %0"},
    {kMulLowHalves, kU64, 16 | 32 | 64, "vpmuludq %2, %1, %0"},

    {kMin,   kF32, 16 | 32, "vminps %2, %1, %0",    kFirst16},
    {kMin,   kF64, 16 | 32, "vminpd %2, %1, %0",    kFirst16},
    {kMax,   kF32, 16 | 32, "vmaxps %2, %1, %0",    kFirst16},
    {kMax,   kF64, 16 | 32, "vmaxpd %2, %1, %0",    kFirst16},
    {kSqrt,  kF32, 16 | 32, "vsqrtps %1, %0",       kFirst16},
    {kSqrt,  kF64, 16 | 32, "vsqrtpd %1, %0",       kFirst16},
    // The constant is the direction of rounding, plus 8 for not raising the flag "inexact".
    {kRint,  kF32, 16 | 32, "vroundps $8, %1, %0",  kFirst16},
    {kRint,  kF64, 16 | 32, "vroundpd $8, %1, %0",  kFirst16},
    {kFloor, kF32, 16 | 32, "vroundps $9, %1, %0",  kFirst16},
    {kFloor, kF64, 16 | 32, "vroundpd $9, %1, %0",  kFirst16},
    {kCeil,  kF32, 16 | 32, "vroundps $10, %1, %0", kFirst16},
    {kCeil,  kF64, 16 | 32, "vroundpd $10, %1, %0", kFirst16},
    {kTrunc, kF32, 16 | 32, "vroundps $11, %1, %0", kFirst16},
    {kTrunc, kF64, 16 | 32, "vroundpd $11, %1, %0", kFirst16},

    {kStream, kI8, 32, "vmovntps %1, %0", kFirst16},

    {kFma, kF32, 16, "__builtin_ia32_vfmaddps($a, $b, $c)"},
    {kFma, kF64, 16, "__builtin_ia32_vfmaddpd($a, $b, $c)"},
    {kFma, kF32, 32, "__builtin_ia32_vfmaddps256($a, $b, $c)"},
    {kFma, kF64, 32, "__builtin_ia32_vfmaddpd256($a, $b, $c)"},

    {kTopBits,      kI8, 32, "(u32)__builtin_ia32_pmovmskb256($a)"},
    {kShuffleBytes, kI8, 16, "__builtin_ia32_pshufb128($a, $b)"},
    {kShuffleBytes, kI8, 32, "__builtin_ia32_pshufb256($a, $b)"},

    {kMaskedLoad,  kI32, 16, "__builtin_ia32_maskloadps((const void*)$address, $mask)"},
    {kMaskedLoad,  kI64, 16, "__builtin_ia32_maskloadpd((const void*)$address, $mask)"},
    {kMaskedLoad,  kI32, 32, "__builtin_ia32_maskloadps256((const void*)$address, $mask)"},
    {kMaskedLoad,  kI64, 32, "__builtin_ia32_maskloadpd256((const void*)$address, $mask)"},
    {kMaskedStore, kI32, 16, "__builtin_ia32_maskstoreps((void*)$address, $mask, ($Floats)$a)"},
    {kMaskedStore, kI64, 16, "__builtin_ia32_maskstorepd((void*)$address, $mask, ($Floats)$a)"},
    {kMaskedStore, kI32, 32, "__builtin_ia32_maskstoreps256((void*)$address, $mask, ($Floats)$a)"},
    {kMaskedStore, kI64, 32, "__builtin_ia32_maskstorepd256((void*)$address, $mask, ($Floats)$a)"},

    {kSleefSuffix, kF32, 16, "avx2128"},
    {kSleefSuffix, kF64, 16, "avx2128"},
    {kSleefSuffix, kF32, 32, "avx2"},
    {kSleefSuffix, kF64, 32, "avx2"},
};

constexpr Conversion kAvx2Conversions[] = {
    {kI8,  kI16, kAnyWidth, "vpmovsxbw %1, %0"},
    {kI8,  kI32, kAnyWidth, "vpmovsxbd %1, %0"},
    {kI8,  kI64, kAnyWidth, "vpmovsxbq %1, %0"},
    {kI16, kI32, kAnyWidth, "vpmovsxwd %1, %0"},
    {kI16, kI64, kAnyWidth, "vpmovsxwq %1, %0"},
    {kI32, kI64, kAnyWidth, "vpmovsxdq %1, %0"},
    {kU8,  kI16, kAnyWidth, "vpmovzxbw %1, %0"},
    {kU8,  kI32, kAnyWidth, "vpmovzxbd %1, %0"},
    {kU8,  kI64, kAnyWidth, "vpmovzxbq %1, %0"},
    {kU16, kI32, kAnyWidth, "vpmovzxwd %1, %0"},
    {kU16, kI64, kAnyWidth, "vpmovzxwq %1, %0"},
    {kU32, kI64, kAnyWidth, "vpmovzxdq %1, %0"},

    {kI32, kF64, kAnyWidth, "vcvtdq2pd %1, %0"},
    {kF64, kI32, kAnyWidth, "vcvttpd2dq %1, %0"},
    {kF32, kF64, kAnyWidth, "vcvtps2pd %1, %0"},
    {kF64, kF32, kAnyWidth, "vcvtpd2ps %1, %0"},
    {kF16, kF32, kAnyWidth, "vcvtph2ps %1, %0"},
    {kF32, kF16, kAnyWidth, "vcvtps2ph $8, %1, %0"},
};

constexpr Instruction kAvx512Instructions[] = {
    {kMin, kI64, 16 | 32 | 64, "vpminsq %2, %1, %0"},
    {kMin, kU64, 16 | 32 | 64, "vpminuq %2, %1, %0"},
    {kMax, kI64, 16 | 32 | 64, "vpmaxsq %2, %1, %0"},
    {kMax, kU64, 16 | 32 | 64, "vpmaxuq %2, %1, %0"},

    {kMin,   kF32, 64, "vminps %2, %1, %0"},
    {kMin,   kF64, 64, "vminpd %2, %1, %0"},
    {kMax,   kF32, 64, "vmaxps %2, %1, %0"},
    {kMax,   kF64, 64, "vmaxpd %2, %1, %0"},
    {kSqrt,  kF32, 64, "vsqrtps %1, %0"},
    {kSqrt,  kF64, 64, "vsqrtpd %1, %0"},
    {kRint,  kF32, 64, "vrndscaleps $8, %1, %0"},
    {kRint,  kF64, 64, "vrndscalepd $8, %1, %0"},
    {kFloor, kF32, 64, "vrndscaleps $9, %1, %0"},
    {kFloor, kF64, 64, "vrndscalepd $9, %1, %0"},
    {kCeil,  kF32, 64, "vrndscaleps $10, %1, %0"},
    {kCeil,  kF64, 64, "vrndscalepd $10, %1, %0"},
    {kTrunc, kF32, 64, "vrndscaleps $11, %1, %0"},
    {kTrunc, kF64, 64, "vrndscalepd $11, %1, %0"},

    {kStream, kI8, 64, "vmovntps %1, %0"},

    // -1 is the mask of all lanes, and 4 asks for the current direction of rounding.
    {kFma, kF32, 64, "__builtin_ia32_vfmaddps512_mask($a, $b, $c, -1, 4)"},
    {kFma, kF64, 64, "__builtin_ia32_vfmaddpd512_mask($a, $b, $c, -1, 4)"},

    // `cvt?2mask` turns a vector into a mask register, with a bit for each lane.
    {kTopBits,     kI8,  64, "__builtin_ia32_cvtb2mask512($a)"},
    {kMaskedLoad,  kI32, 64, "__builtin_ia32_loadups512_mask((const void*)$address, ($Floats){0}, "
                             "__builtin_ia32_cvtd2mask512($mask))"},
    {kMaskedLoad,  kI64, 64, "__builtin_ia32_loadupd512_mask((const void*)$address, ($Floats){0}, "
                             "__builtin_ia32_cvtq2mask512($mask))"},
    {kMaskedStore, kI32, 64, "__builtin_ia32_storeups512_mask((void*)$address, ($Floats)$a, "
                             "__builtin_ia32_cvtd2mask512($mask))"},
    {kMaskedStore, kI64, 64, "__builtin_ia32_storeupd512_mask((void*)$address, ($Floats)$a, "
                             "__builtin_ia32_cvtq2mask512($mask))"},

    {kSleefSuffix, kF32, 64, "avx512f"},
    {kSleefSuffix, kF64, 64, "avx512f"},
};

constexpr Conversion kAvx512Conversions[] = {
    {kI16, kI8,  16 | 32 | 64, "vpmovwb %1, %0"},
    {kI32, kI8,  16 | 32 | 64, "vpmovdb %1, %0"},
    {kI32, kI16, 16 | 32 | 64, "vpmovdw %1, %0"},
    {kI64, kI8,  16 | 32 | 64, "vpmovqb %1, %0"},
    {kI64, kI16, 16 | 32 | 64, "vpmovqw %1, %0"},
    {kI64, kI32, 16 | 32 | 64, "vpmovqd %1, %0"},

    {kI64, kF64, kAnyWidth, kByCompiler},
    {kU64, kF64, kAnyWidth, kByCompiler},
};

// clang-format on

constexpr std::string_view kStoreFence = "__builtin_ia32_sfence();";

}  // namespace

constexpr Table kAvx2{.name = "avx2",
                      .registers = kFirst16,
                      .stream_fence = kStoreFence,
                      .instructions = kAvx2Instructions,
                      .conversions = kAvx2Conversions};

constexpr Table kAvx512{.name = "avx512",
                        .extends = &kAvx2,
                        .registers = kAll32,
                        .stream_fence = kStoreFence,
                        .instructions = kAvx512Instructions,
                        .conversions = kAvx512Conversions};

}  // namespace docc::isa
