"""Builds code for one instruction set."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_AVX2 = ["-mavx2", "-mfma", "-mf16c"]
_AVX512 = _AVX2 + ["-mavx512f", "-mavx512vl", "-mavx512bw", "-mavx512dq"]
_FLAGS = {
    "portable": [],
    "avx2": _AVX2,
    "avx512": _AVX512,
    "bf16": _AVX512 + ["-mavx512bf16"],
    "vnni": _AVX512 + ["-mavx512vnni"],
}

# For plain loops that must vectorize, and give the same bits on every path.
PLAIN_LOOPS = ["-O3", "-fopenmp-simd", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]

def isa_library(name, isa, copts, **kwargs):
    """A `cc_library` that may use the instructions of `isa` on x86-64.

    Args:
      name: The library's name.
      isa: "portable", "avx2", "avx512", "bf16" or "vnni".
      copts: More options for the compiler.
      **kwargs: Passed to `cc_library`.
    """
    flags = select({"@platforms//cpu:x86_64": _FLAGS[isa], "//conditions:default": []})
    cc_library(name = name, copts = ["-falign-loops=64"] + copts + flags, **kwargs)
