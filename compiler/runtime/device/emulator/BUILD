"""A library that emulates the CUDA and HIP drivers, and runs kernels on the CPU.

It is test equipment for x86-64 Linux alone (ELF, SIGSEGV, a stack switch), so it does without the OS layer.
"""

load("@rules_cc//cc:defs.bzl", "cc_library")

exports_files(["exports.lds"])

cc_library(
    name = "emulator",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//compiler/python/docc:__pkg__"],
    alwayslink = True,
)
